"""A real PgBouncer between a node and PostgreSQL."""

import os
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.faults.cluster import MANAGE, Node, http
from tests.faults.traffic import exported, new_report
from tests.support import banks
from tests.support.services import Service, create_database, free_port, postgresql, program, redis_server

pytestmark = pytest.mark.faults


@pytest.fixture(scope="module")
def server():
    with postgresql(fsync="off") as service:
        yield service


@contextmanager
def pgbouncer(server, **settings):
    """Gives the URL of an empty database behind it."""
    direct, port = urlsplit(create_database(server, uuid.uuid4().hex)), free_port()
    url = f"postgres://aioq@127.0.0.1:{port}/aioq"
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"}
    lines = ["[databases]", f"aioq = host=127.0.0.1 port={direct.port} dbname={direct.path[1:]} user=aioq"]
    lines += ["[pgbouncer]", *(f"{name} = {value}" for name, value in settings.items())]
    with tempfile.TemporaryDirectory(prefix="aioq-pgbouncer-") as folder:
        (config := Path(folder, "pgbouncer.ini")).write_text("\n".join(lines))
        log = Path(folder, "log")
        # PgBouncer refuses to run as root.
        command = [program("pgbouncer"), *(["--user", "nobody"] if os.getuid() == 0 else []), config]
        with Service(url, command, log, lambda: "process up" in log.read_text()).running():
            yield url


def test_session_mode_serves_more_threads_than_its_pool_has_connections(server, tmp_path):
    # A pool of 5 is to one worker as the default of 20 is to four.
    with pgbouncer(server, default_pool_size=5) as url, redis_server() as redis:
        node = Node(tmp_path, DATABASE_URL=url, REDIS_URL=redis.url)
        with node.serve.running(), ThreadPoolExecutor(16) as clients:
            node.manage("import_bank", banks.write(tmp_path / "bank", banks.files()), "--publish")
            reports = list(clients.map(lambda _: new_report(node.url), range(64)))
            pages = clients.map(lambda report: http.get(f"{node.url}/registry/{report['certId']}"), reports)
            assert {page.status_code for page in pages} == {200}
            assert set(clients.map(lambda _: exported(node.url).count(b"\n"), range(16))) == {64}
            # A command finds a free connection too.
            node.manage("backup", tmp_path / "backup.zip")
            node.audit()


def test_an_export_keeps_none_of_the_pools_connections(server, tmp_path):
    with pgbouncer(server, default_pool_size=1) as url:
        node = Node(tmp_path, DATABASE_URL=url)
        with node.serve.running():
            assert exported(node.url) == b""
            # A write has other places than the export had. The registry has no pack, which takes a query to find out.
            body = {"modelName": "m", "modelVersion": "1", "operator": {"name": "Lab", "email": "lab@example.org"}}
            assert http.post(f"{node.url}/api/eval/attempt", json=body).status_code == 404


@pytest.mark.parametrize(
    "options",
    [{"pool_mode": "transaction"}, {"pool_mode": "transaction", "server_round_robin": 1}, {"pool_mode": "statement"}],
    ids=["transaction", "round robin", "statement"],
)
def test_other_modes_are_refused_at_the_start_with_the_fix(server, tmp_path, options):
    with pgbouncer(server, **options) as url:

        def use_a_connection(_):
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute("SELECT pg_sleep(0.2)")

        with ThreadPoolExecutor(4) as others:
            list(others.map(use_a_connection, range(4)))
        result = Node(tmp_path, DATABASE_URL=url).run("timeout", "60", *MANAGE, "serve", "--port", free_port())
        assert (result.returncode, "pool_mode=session" in result.stderr) == (1, True), result.stderr
        assert "Traceback" not in result.stderr
        with psycopg.connect(url, autocommit=True) as connection:
            assert connection.execute("SELECT to_regclass('django_migrations')").fetchone() == (None,)
