import pytest

from operators.models import User
from tests.admin.staff import Staff, member


@pytest.fixture
def curator(api):
    return Staff(member("Curators"))


@pytest.fixture
def moderator(api):
    return Staff(member("Moderators"))


@pytest.fixture
def superuser(api):
    return Staff(User.objects.create_superuser("root@example.org"))
