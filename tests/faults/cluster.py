"""The production shape on loopback: two web nodes behind nginx, PostgreSQL, Redis, a worker and a beat."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import httpx
import psycopg
from django.conf import settings as site_settings

from tests.support import banks
from tests.support.clients import ROOT, clean_environment
from tests.support.services import Service, create_database, free_port, postgresql, program, redis_server, wait_until

MANAGE = (sys.executable, ROOT / "manage.py")
AIOQ = (sys.executable, "-c", "from aioq.cli.main import main; main()")
CELERY = (sys.executable, "-m", "celery", "-A", "aioq_site")
NGINX = """
daemon off;
pid nginx.pid;
events {}
http {
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    access_log off;
    %s
}
"""
http = httpx.Client(timeout=60, limits=httpx.Limits(max_keepalive_connections=0))


def status_of(url):
    try:
        return http.get(url).status_code
    except httpx.TransportError:
        return None


def kill(service):
    """`kill -9` of a process and all that it started."""
    os.killpg(service.process.pid, signal.SIGKILL)
    service.process.wait()


@contextmanager
def frozen(pids):
    """Processes that neither answer nor refuse."""

    def send(number):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def nginx(folder, url, node_urls):
    site = (ROOT / "deploy/nginx.conf").read_text()
    folder.mkdir()
    addresses = {"web1:8000": node_urls[0], "web2:8000": node_urls[1], "8080": url}
    for shipped, ours in reversed(addresses.items()):
        site = site.replace(f" {shipped}", f" {ours.removeprefix('http://')}")
    # Started by root, its workers would become a user that cannot enter this folder.
    (folder / "nginx.conf").write_text(("user root;" if os.getuid() == 0 else "") + NGINX % site)
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    return Service(url, command, folder / "nginx.log", partial(status_of, f"{url}/healthz"))


class Node:
    """A machine: its own folder and settings, and the `serve` that runs on it."""

    def __init__(self, folder, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        self.environment = clean_environment(
            AIOQ_DATA_DIR=str(folder / "data"),
            PYTHONPATH=str(ROOT),
            # Each start would otherwise compile the project again, wherever bytecode is not written.
            PYTHONDONTWRITEBYTECODE="",
            **{"AIOQ_PUBLIC_URL": self.url, "AIOQ_TRUSTED_PROXIES": "1"} | settings,
        )
        self.serve = self.service("serve", [*MANAGE, "serve", "--port", str(port)], lambda: self.health() == 200)

    def health(self, path="/healthz"):
        return status_of(self.url + path)

    def service(self, name, command, answers=lambda: True):
        options = {"env": self.environment, "cwd": self.folder}
        return Service(self.url, command, self.folder / f"{name}.log", answers, options=options)

    def run(self, *command):
        return subprocess.run(
            list(map(str, command)), env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def manage(self, *arguments):
        result = self.run(*MANAGE, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def audit(self, url=None):
        """Each audit also checks that the log extends what this node's last audit saw."""
        result = self.run(*AIOQ, "audit", "--server", url or self.url, "--state", "audit.json")
        assert result.returncode == 0, result.stdout + result.stderr


class Cluster:
    def __init__(self, folder, stack: ExitStack):
        self.folder, self.stack, self.url = folder, stack, f"http://127.0.0.1:{free_port()}"
        self.postgresql = stack.enter_context(postgresql())
        self.redis = stack.enter_context(redis_server())
        self.database_url = create_database(self.postgresql, "aioq")
        Node(folder / "laptop").manage("create_secrets", folder / "secrets")
        self.nodes = [self.node("web1"), self.node("web2")]
        # Together, on an empty database.
        self.start(*(node.serve for node in self.nodes))
        self.nodes[0].manage("import_bank", banks.write(folder / "bank", banks.files()), "--publish")
        # Pools rotate only when a test asks.
        self.sql("UPDATE itembank_pack SET exposure_limit = 1000000")
        self.tasks = self.node("tasks")
        self.worker = self.tasks.service("worker", [*CELERY, "worker", "--concurrency", "2"])
        self.beat = self.tasks.service("beat", [*CELERY, "beat"])
        self.start(self.worker, self.beat, nginx(folder / "nginx", self.url, [node.url for node in self.nodes]))
        self.wait_for_tasks()

    def node(self, name):
        secrets = shutil.copytree(self.folder / "secrets", self.folder / name / "secrets")
        return Node(
            self.folder / name,
            DATABASE_URL=self.database_url,
            REDIS_URL=self.redis.url,
            AIOQ_PUBLIC_URL=self.url,
            AIOQ_SECRET_KEY_FILE=str(secrets / "secret-key"),
            AIOQ_SIGNING_KEYS_DIR=str(secrets / "keys"),
            # A long window, whose end will not fall inside a test.
            AIOQ_RATE_LIMIT="10/30d",
            AIOQ_TASK_INTERVAL="2",
        )

    def start(self, *services):
        for service in services:
            service.launch()
            self.stack.callback(service.stop)
        for service in services:
            service.wait()

    def sql(self, statement, *values):
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def locked(self, table, mode="ACCESS EXCLUSIVE"):
        with psycopg.connect(self.database_url) as connection:
            connection.execute(f"LOCK TABLE {table} IN {mode} MODE")
            yield

    def wait_for_tasks(self):
        """Until the beat has sent every periodic task once more, and the worker has finished it."""
        [(now,)] = self.sql("SELECT now()")
        finished = "SELECT name FROM operators_taskrun WHERE finished_at > %s"
        wait_until(
            lambda: len(self.sql(finished, now)) == len(site_settings.CELERY_BEAT_SCHEDULE), "the periodic tasks"
        )
