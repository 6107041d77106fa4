"""A private PostgreSQL and a private Redis on free loopback ports, for the benchmarks and the fault suite."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg
import redis

_reserved: list[socket.socket] = []


def free_port() -> int:
    """It stays bound, so that nothing else is given it before a server starts, or while that server is down.

    Linux lets a server that also sets SO_REUSEADDR listen on it, and refuses connections while none does.
    """
    _reserved.append(holder := socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def wait_until(condition: Callable[[], object], what: str, seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.05)


def program(name: str) -> str:
    # Debian keeps the servers' programs off an ordinary user's PATH.
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(name, path=os.pathsep.join([*debian, *os.get_exec_path(), "/usr/sbin"])):
        return found
    raise FileNotFoundError(f"Install {name}, and put it on the PATH.")


@dataclass
class Service:
    """A server that can be stopped and started again, on the same port and with the same data."""

    url: str
    command: Sequence[str | Path]
    log: Path
    answers: Callable[[], object]
    stop_signal: signal.Signals = signal.SIGTERM
    options: dict[str, Any] = field(default_factory=dict)
    process: subprocess.Popen[bytes] = field(init=False)

    def launch(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self.options
            )

    def wait(self) -> None:
        wait_until(lambda: self.process.poll() is not None or self.answers(), str(self.command[0]))
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} ended:\n{self.log.read_text()[-4000:]}")

    def start(self) -> None:
        self.launch()
        self.wait()

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @contextmanager
    def running(self) -> Iterator["Service"]:
        self.launch()
        try:
            self.wait()
            yield self
        finally:
            self.stop()


@contextmanager
def postgresql(**settings: object) -> Iterator[Service]:
    """Its `url` names an empty database. `settings` are PostgreSQL's, such as shared_buffers="512MB"."""
    port = free_port()
    url = f"postgres://aioq@127.0.0.1:{port}/postgres"

    def answers() -> bool:
        try:
            psycopg.connect(url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    with tempfile.TemporaryDirectory(prefix="aioq-postgresql-") as folder:
        options: dict[str, Any] = {"cwd": folder}
        if os.getuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        initdb = [program("initdb"), "-D", "data", "-U", "aioq", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        settings = {"port": port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}
        command = [program("postgres"), "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]
        # SIGINT is the shutdown that does not wait for clients to leave.
        with Service(url, command, Path(folder, "log"), answers, signal.SIGINT, options).running() as service:
            yield service


def create_database(server: Service, name: str) -> str:
    """Adds an empty database to a PostgreSQL, and returns its URL."""
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute(psycopg.sql.SQL("CREATE DATABASE {}").format(psycopg.sql.Identifier(name)))
    return f"{server.url.rpartition('/')[0]}/{name}"


@contextmanager
def redis_server() -> Iterator[Service]:
    """It keeps nothing across a restart."""
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"

    def answers() -> bool:
        try:
            with redis.Redis.from_url(url) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False

    with tempfile.TemporaryDirectory(prefix="aioq-redis-") as folder:
        command = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", "", "--dir", folder]
        with Service(url, command, Path(folder, "log"), answers).running() as service:
            yield service
