"""Starting and submitting attempts, beside a DRF view that makes one INSERT."""

import random
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import orjson

from aioq.vocabulary import CODES
from benchmarks.servers import PEERS, PLAIN, ROOT, Deployment, stock_drf, worker_memory
from benchmarks.timing import RUNS, run, throughput, verdict

HEADER = ("Database", "Work", "Requests/s", "Floor", "Share", "Goal", "", "Worker's peak, MB")
REQUESTS = 1500
# The floor runs with each, and its best counts.
FLOOR_THREADS = (1, 2, 8)


def identity(rng: random.Random) -> dict[str, Any]:
    operator = {"name": f"Lab {rng.randrange(1000)}", "email": "bench@example.org"}
    return {"modelName": f"model-{rng.randrange(1000)}", "modelVersion": "1", "operator": operator}


def submission(rng: random.Random, paper: dict[str, Any]) -> dict[str, Any]:
    """Random answers, so that no cache of readings helps."""

    def response(item: dict[str, Any]) -> str:
        if "options" in item:
            return rng.choice(item["options"])["id"]
        return " | ".join(f"{layer.upper()}:{'<'.join(rng.sample(codes, 2))}" for layer, codes in CODES.items())

    items = paper["gateA"]["items"] + paper["gateB"]["items"]
    return {"attemptId": paper["attemptId"], "answers": [{"itemId": i["id"], "response": response(i)} for i in items]}


def measure(database: str, site: Deployment, floor_database: str) -> Iterator[tuple[object, ...]]:
    rng = random.Random()
    site.manage("import_bank", "itembank/starter", "--publish")
    run([PEERS / "python", "-m", "benchmarks.peers.stock"], env=PLAIN | {"DATABASE_URL": floor_database}, cwd=ROOT)
    with ExitStack() as stack:
        ours = stack.enter_context(site.serving())
        floors = [stack.enter_context(stock_drf(site.folder, floor_database, site.workers, n)) for n in FLOOR_THREADS]
        rounds = []
        for _ in range(1 + RUNS):
            bodies = [orjson.dumps(identity(rng)) for _ in range(REQUESTS)]
            floor_rates = [throughput(f"{floor.url}/floor", bodies)[0] for floor in floors]
            starts, papers = throughput(f"{ours.url}/api/eval/attempt", bodies)
            bodies = [orjson.dumps(submission(rng, orjson.loads(paper))) for paper in papers]
            rounds.append((starts, throughput(f"{ours.url}/api/eval/submit", bodies)[0], *floor_rates))
        # The first round warms up.
        starts, submits, *floor_rates = map(statistics.median, zip(*rounds[1:], strict=True))
        for work, rate, goal in (("Start an attempt", starts, 0.6), ("Submit 36 answers", submits, 0.35)):
            share = rate / max(floor_rates)
            yield database, work, rate, max(floor_rates), share, goal, verdict(share >= goal), worker_memory(ours)
