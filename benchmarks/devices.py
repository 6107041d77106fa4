"""What each speed device buys: the same requests on a server that has it, and on one that does not."""

import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import orjson

from benchmarks.servers import Deployment
from benchmarks.timing import throughput
from benchmarks.writes import identity, submission
from tests.support.services import Service

HEADER = ("Database", "Device", "Attempt, ms", "Saved", "Submission, ms", "Saved", "Search, ms", "Saved")
REQUESTS, ROUNDS, WARM_UP = 96, 21, 2
# Functions of benchmarks/without.py. "nothing" sets two equal servers side by side, which shows the noise.
EMBEDDED = ("nothing", "shared_commits", "prepared_statements", "skipping_page_middleware")
PRODUCTION = (*EMBEDDED, "preparing_cursor", "redis_client_and_script", "redis_counting_script")


def processor_seconds(pid: int) -> dict[int, float]:
    """Of a process and each of its children."""
    seconds = {}
    for process in [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]:
        with suppress(OSError):
            # The id that Linux's clock_getcpuclockid gives. /proc counts only hundredths of a second.
            seconds[process] = time.clock_gettime(~process << 3 | 2)
    return seconds


def _round(server: Service, services: Sequence[Service], seed: int) -> list[float]:
    """The processor time of an attempt, a submission and a search, in ms."""

    def used() -> dict[int, float]:
        return {pid: at for each in (server, *services) for pid, at in processor_seconds(each.process.pid).items()}

    @contextmanager
    def timed() -> Iterator[None]:
        before = used()
        yield
        costs.append(1000 * sum(at - before.get(pid, 0) for pid, at in used().items()) / REQUESTS)

    rng = random.Random(seed)
    costs: list[float] = []
    with timed():
        _, papers = throughput(f"{server.url}/api/eval/attempt", [orjson.dumps(identity(rng)) for _ in range(REQUESTS)])
    with timed():
        throughput(f"{server.url}/api/eval/submit", [orjson.dumps(submission(rng, orjson.loads(p))) for p in papers])
    with httpx.Client(base_url=server.url) as client, timed():
        for _ in range(REQUESTS):
            client.get("/api/certifications/registry", params={"q": f"model-{rng.randrange(100)}"}).raise_for_status()
    return costs


def measure(
    database: str, devices: Sequence[str], new_site: Callable[[str], Deployment], services: Sequence[Service] = ()
) -> Iterator[tuple[object, ...]]:
    """The time of `services` counts with the server's."""
    with ExitStack() as stack:
        servers = []
        for number, device in enumerate(("nothing", *devices)):
            site = new_site(f"{database.lower()}{number}")
            site.manage("import_bank", "itembank/starter", "--publish")
            without = {"DJANGO_SETTINGS_MODULE": "benchmarks.without", "BENCH_WITHOUT": device}
            servers.append(stack.enter_context(replace(site, settings=site.settings | without).serving(workers=1)))
        results: list[list[list[float]]] = [[] for _ in servers]
        for seed in range(WARM_UP + ROUNDS):
            # In a new order each round, since a server's place in it affects its time.
            for place in random.sample(range(len(servers)), len(servers)):
                results[place].append(_round(servers[place], services, seed))
    whole, *others = (rounds[WARM_UP:] for rounds in results)
    for device, costs in zip(devices, others, strict=True):
        cells: list[object] = []
        for ours, plain in zip(zip(*whole, strict=True), zip(*costs, strict=True), strict=True):
            saved = statistics.median(1 - a / b for a, b in zip(ours, plain, strict=True))
            cells += [f"{statistics.median(plain):.2f} → {statistics.median(ours):.2f}", f"{saved:.0%}"]
        yield database, device.replace("_", " ").capitalize(), *cells
