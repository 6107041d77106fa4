"""The log's costs as it grows."""

import random
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import httpx
import orjson

from benchmarks.servers import Deployment
from benchmarks.timing import Work, in_pairs, verdict

GROWTH_HEADER = ("Work, ms", "Small", "Large", "Ratio", "Goal: 2")
# The append is rolled back, so that the wait for the disk does not hide its cost.
TIMED = """
import json, random
from django.db import transaction
from benchmarks.timing import seconds
from registry.log import ledger, proofs
size = ledger.read_ledger().tree.size
ids = [proofs.entries(random.randrange(size), 1)["entries"][0] for _ in range(301)]
def append():
    with transaction.atomic():
        with ledger.locked_ledger() as log:
            log.append("record", f"AIO-S0-{random.getrandbits(32):08X}", "0" * 64)
        transaction.set_rollback(True)
def include():
    leaf = ids.pop()
    proofs.inclusion_proof(leaf["id"], leaf["kind"])
work = {"Append": append, "Inclusion proof": include}
work["Consistency proof"] = lambda: proofs.consistency_proof(random.randrange(1, size), size)
print(json.dumps({name: 1000 * seconds(each, 301) for name, each in work.items()}))
"""


def _in_process(small: Deployment, large: Deployment) -> Iterator[tuple[str, float, float]]:
    turns = [[orjson.loads(site.manage("shell", "-v0", "-c", TIMED)) for site in (small, large)] for _ in range(5)]
    for name in turns[0][0]:
        before, after = (statistics.median(times[name] for times in of_site) for of_site in zip(*turns, strict=True))
        yield f"{name}, in process", before, after


@contextmanager
def _proof_requests(site: Deployment) -> Iterator[dict[str, Work]]:
    """Each call asks for another proof."""
    with site.serving() as registry, httpx.Client(base_url=f"{registry.url}/api/log") as client:

        def get(path: str, query: dict[str, Any]) -> httpx.Response:
            return client.get(path, params=query).raise_for_status()

        size = int(get("/checkpoint", {}).text.split("\n")[1])
        leaves = cycle(
            [get("/entries", {"start": at, "count": 1}).json()["entries"][0] for at in random.sample(range(size), 200)]
        )

        def include() -> httpx.Response:
            leaf = next(leaves)
            return get("/proof/inclusion", {"id": leaf["id"], "kind": leaf["kind"]})

        def extend() -> httpx.Response:
            return get("/proof/consistency", {"from": random.randrange(1, size), "to": size})

        yield {"Inclusion proof, over HTTP": include, "Consistency proof, over HTTP": extend}


def growth(small: Deployment, large: Deployment) -> Iterator[tuple[object, ...]]:
    rows = list(_in_process(small, large))
    with _proof_requests(small) as of_small, _proof_requests(large) as of_large:
        rows += in_pairs(of_small, of_large, 31)
    for name, before, after in rows:
        yield name, before, after, after / before, verdict(after <= 2 * before)
