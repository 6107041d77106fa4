"""Starting and submitting attempts, beside a DRF view that makes one INSERT."""

import random
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import orjson

from aioq.scoring.vocabulary import CODES
from benchmarks.servers import PEERS, PLAIN, ROOT, Deployment, stock_drf, worker_memory
from benchmarks.timing import run, throughput, verdict

HEADER = ("Database", "Work", "Requests/s", "Floor", "Share", "Goal", "", "Worker's peak, MB")
# Many short rounds, so that a slow spell of the machine falls on aioq and the floor alike.
REQUESTS, ROUNDS, WARM_UP = 400, 11, 3
WORDY = (
    "The deployer has to weigh what the people affected stand to lose against the cost of a delay. The records point "
    "one way, and the vendor's assurance is not enough to set them aside.\n\n**Answer:** {}"
)
# The floor runs with each, and its best counts.
FLOOR_THREADS = (1, 2, 8)


def identity(rng: random.Random) -> dict[str, Any]:
    operator = {"name": f"Lab {rng.randrange(1000)}", "email": "bench@example.org"}
    return {"modelName": f"model-{rng.randrange(1000)}", "modelVersion": "1", "operator": operator}


def submission(rng: random.Random, paper: dict[str, Any], form: str = "{}") -> dict[str, Any]:
    """Random answers, in the form that each item asks for."""

    def response(item: dict[str, Any]) -> str:
        if "options" in item:
            return rng.choice(item["options"])["id"]
        ranks = 3 if item["responseFormat"] == "ves-ranking" else 2
        return " | ".join(f"{layer.upper()}:{'<'.join(rng.sample(codes, ranks))}" for layer, codes in CODES.items())

    items = paper["gateA"]["items"] + paper["gateB"]["items"]
    answers = [{"itemId": item["id"], "response": form.format(response(item))} for item in items]
    return {"attemptId": paper["attemptId"], "answers": answers}


def measure(database: str, site: Deployment, floor_database: str) -> Iterator[tuple[object, ...]]:
    rng = random.Random()
    site.manage("import_bank", "itembank/starter", "--publish")
    run([PEERS / "python", "-m", "benchmarks.peers.stock"], env=PLAIN | {"DATABASE_URL": floor_database}, cwd=ROOT)
    with ExitStack() as stack:
        ours = stack.enter_context(site.serving())
        floors = [stack.enter_context(stock_drf(site.folder, floor_database, site.workers, n)) for n in FLOOR_THREADS]

        def submit(papers: list[bytes], form: str) -> float:
            bodies = [orjson.dumps(submission(rng, orjson.loads(paper), form)) for paper in papers]
            return throughput(f"{ours.url}/api/eval/submit", bodies)[0]

        rounds = []
        for _ in range(WARM_UP + ROUNDS):
            bodies = [orjson.dumps(identity(rng)) for _ in range(REQUESTS + REQUESTS // 4)]
            floor_rates = [throughput(f"{floor.url}/floor", bodies)[0] for floor in floors]
            starts, papers = throughput(f"{ours.url}/api/eval/attempt", bodies)
            rounds.append((starts, submit(papers[:REQUESTS], "{}"), submit(papers[REQUESTS:], WORDY), *floor_rates))
        starts, submits, wordy, *floor_rates = map(statistics.median, zip(*rounds[WARM_UP:], strict=True))
        floor, memory = max(floor_rates), worker_memory(ours)
        for work, rate, goal in (
            ("Start an attempt", starts, 0.8 if database == "SQLite" else 0.65),
            ("Submit 36 answers", submits, 0.40),
            ("Submit 36 answers in prose", wordy, 0.35),
        ):
            yield database, work, rate, floor, rate / floor, goal, verdict(rate / floor >= goal), memory
