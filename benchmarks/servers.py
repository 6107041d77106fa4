"""Starts a registry and its peers on loopback, each on data of its own."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from benchmarks.timing import run
from tests.support.services import Service, free_port

ROOT = Path(__file__).resolve().parent.parent
PEERS = Path(os.environ.get("BENCH_PEERS", ROOT / ".venv-peers")) / "bin"
RELEASED = ROOT / ".venv-released"
OURS = Path(sys.executable).parent
# None of the caller's settings, so that no real database or data folder is touched.
PLAIN = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME", "LANG")}


@contextmanager
def http_server(
    command: Sequence[str | Path], folder: Path, environment: dict[str, str], cwd: Path = ROOT
) -> Iterator[Service]:
    """Runs a command in which {port} and {url} stand for where it is to listen."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def answers() -> bool:
        try:
            return bool(httpx.get(f"{url}/-/absent", timeout=60))
        except httpx.TransportError:
            return False

    line = [str(word).format(port=port) for word in command]
    options = {"env": {name: value.replace("{url}", url) for name, value in environment.items()}, "cwd": cwd}
    folder.mkdir(parents=True, exist_ok=True)
    with Service(url, line, folder / "server.log", answers, options=options).running() as service:
        yield service


@dataclass
class Deployment:
    folder: Path
    settings: dict[str, str] = field(default_factory=dict)
    # Whether version 0.1.0 runs it.
    released: bool = False

    @property
    def programs(self) -> Path:
        return RELEASED / "bin" if self.released else OURS

    @property
    def source(self) -> Path:
        return RELEASED / "source" if self.released else ROOT

    @property
    def environment(self) -> dict[str, str]:
        unlimited = dict.fromkeys(("AIOQ_RATE_LIMIT", "AIOQ_READ_RATE_LIMIT"), "100000000/10m")
        return PLAIN | unlimited | {"AIOQ_DATA_DIR": str(self.folder)} | self.settings

    @property
    def workers(self) -> int:
        return 2 if "REDIS_URL" in self.settings else 1

    def manage(self, *arguments: str | Path) -> str:
        line = [self.programs / "python", "manage.py", *arguments]
        return run(line, env=self.environment, cwd=self.source)

    @contextmanager
    def serving(self, workers: int = 0) -> Iterator[Service]:
        options = ["--port", "{port}", "--workers", str(workers or self.workers)]
        command = [str(self.programs / "python"), "manage.py", "serve", *options]
        with http_server(command, self.folder, self.environment | {"AIOQ_PUBLIC_URL": "{url}"}, self.source) as service:
            yield service


@contextmanager
def stock_drf(folder: Path, database_url: str, workers: int, threads: int) -> Iterator[Service]:
    server = f"--interface wsgi --http 1 --port {{port}} --workers {workers} --blocking-threads {threads}"
    command: list[str | Path] = [PEERS / "granian", *server.split(), "benchmarks.peers.stock:application"]
    with http_server(command, folder, PLAIN | {"DATABASE_URL": database_url}) as service:
        yield service


def memory(pid: int, field: str = "VmHWM") -> float:
    """In MB. VmHWM is a process's peak, VmRSS what it holds now. One that has ended has neither."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def children(pid: int) -> list[int]:
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def worker_memory(service: Service, field: str = "VmHWM") -> float:
    return max(memory(child, field) for child in children(service.process.pid))
