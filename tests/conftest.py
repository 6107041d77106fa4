import os
import uuid
from pathlib import Path

import pytest
from django.core.cache import cache
from django.db import connection
from hypothesis import settings as hypothesis_settings

from aioq.banks.sources import Source
from aioq_common.immutability import PROTECTED
from itembank.files.importing import import_sources, load_starter
from operators.models import User
from registry.log.ledger import open_ledger
from tests.support import banks
from tests.support.clients import Api, Site
from tests.support.dns_server import DnsServer
from tests.support.staff import Staff, member

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_triggers():
    """Emptying the database between tests is just what the triggers refuse. The flush puts them back."""
    flush = type(connection.ops).execute_sql_flush

    def unprotected_flush(ops, statements):
        tables = [model._meta.db_table for model in PROTECTED]
        if connection.vendor == "sqlite":
            drops = [f"DROP TRIGGER IF EXISTS {table}_no_delete" for table in tables]
        else:
            drops = [f"DROP TRIGGER IF EXISTS {table}_fixed ON {table}" for table in tables]
        flush(ops, drops + statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(connection.ops), "execute_sql_flush", unprotected_flush)
        yield


@pytest.fixture(autouse=True)
def _own_keys_and_allowances(settings, tmp_path):
    settings.AIOQ_SIGNING_KEYS_DIR = tmp_path / "signing-keys"
    settings.AIOQ_RATE_LIMIT = "100000/10m"
    cache.key_prefix = uuid.uuid4().hex


@pytest.fixture
def api(client, db):
    """A client of an empty registry."""
    open_ledger()
    return Api(client)


@pytest.fixture
def starter(api):
    """`api`, with the starter pack published."""
    load_starter()
    return api


@pytest.fixture
def demo(api):
    """`api`, with the small private pack of tests/support/banks.py published as the default pack."""
    import_sources([Source(name, document) for name, document in banks.files().items()], "test", publish=True)
    return api


@pytest.fixture
def owner(db):
    return User.objects.create_verified("owner@example.org", "correct horse battery")


@pytest.fixture
def outsider(db):
    return User.objects.create_verified("outsider@example.org", "correct horse battery")


@pytest.fixture(scope="session")
def standards():
    """A folder of AIO's published files."""
    if not (folder := os.environ.get("AIOQ_TEST_STANDARDS_DIR")):
        pytest.skip("AIOQ_TEST_STANDARDS_DIR is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def live_site(tmp_path_factory):
    """A real `serve` on the embedded database, with the starter pack, shared by the whole run."""
    with Site(tmp_path_factory.mktemp("live-site"), AIOQ_RATE_LIMIT="100000/10m") as site:
        yield site


@pytest.fixture
def curator(api):
    return Staff(member("Curators"))


@pytest.fixture
def moderator(api):
    return Staff(member("Moderators"))


@pytest.fixture
def superuser(api):
    return Staff(User.objects.create_superuser("root@example.org"))


@pytest.fixture
def dns(settings):
    """A DNS server of the test's own, which the registry asks in place of the system's resolver."""
    with DnsServer() as server:
        settings.AIOQ_DNS_RESOLVER = server.address
        yield server
