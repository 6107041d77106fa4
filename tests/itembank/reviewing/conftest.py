import pytest

from operators.models import User
from tests.support.staff import PASSWORD, Staff


@pytest.fixture
def colleague(curator):
    user = User.objects.create_verified("colleague@example.org", PASSWORD, is_staff=True)
    user.groups.set(curator.user.groups.all())
    return Staff(user)
