import pytest

from tests.support.accounts import sign_in


@pytest.fixture
def signed_in(client, owner):
    sign_in(client, owner.email)
    return client
