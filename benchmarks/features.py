"""Every other feature through each of its interfaces, on a bank of the usual size and of ten times that."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.browsing import signed_in
from benchmarks.servers import OURS, PLAIN, ROOT, Deployment
from benchmarks.timing import RUNS, Work, fetching, in_pairs, run
from benchmarks.writes import identity, submission

HEADER = ("Feature, ms", "1,000 variants", "10,000 variants", "Ratio")
# Enough for timing both HTTP and MCP.
SUBMISSIONS = 100
STARTER = ROOT / "itembank/starter"
MCP = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
READS = (
    "/api/eval/attempt",
    "/api/eval/items",
    "/api/standards-packs",
    "/api/standards-packs/eu-ai-act/guide",
    "/api/openapi.json",
    "/content/bench-items/eu-ai-act.gateb-commitment.json",
    "/content/bench-items/eu-ai-act.gateb-retired.json",
    "/packs/eu-ai-act",
    "/en/certification",
    "/api/docs",
    "/admin/itembank/variant/",
    "/admin/itembank/variant/?q=hospital",
    "/admin/itembank/pack/eu-ai-act/change/",
)


def bank_of(folder: Path, count: int) -> Path:
    """The starter pack with `count` variants of its own, about a tenth of them in the pool."""
    pack, public, pool = (json.loads((STARTER / f"eu-ai-act.{n}.json").read_text()) for n in ("pack", "public", "pool"))
    pack["aioqSettings"] = {"pool_size": count // 80}
    patterns, pool["items"], rng = pool["items"], [], random.Random(0)
    for number in range(count):
        item = patterns[number % len(patterns)]
        # In another order, the words of a starter scenario are no copy of it.
        rng.shuffle(words := item["scenario"]["en"].split())
        pool["items"].append(item | {"id": f"v-{number}", "scenario": {"en": " ".join(words)}})
    folder.mkdir(parents=True)
    for number, document in enumerate((pack, public, pool)):
        (folder / f"{number}.json").write_text(json.dumps(document))
    return folder


def _commands(site: Deployment, count: int) -> dict[str, Work]:
    bank, ids = bank_of(site.folder / "bank", count), (f"v-{number}" for number in range(count))
    site.manage("createsuperuser", "--noinput", "--email", "busy@example.org")
    commands: dict[str, Work] = {
        "import_bank --dry-run": lambda: site.manage("import_bank", bank, "--publish", "--dry-run"),
        "import_bank, repeated": lambda: site.manage("import_bank", bank, "--publish"),
        "publish_epoch": lambda: site.manage("publish_epoch", "eu-ai-act"),
        "retire_items": lambda: site.manage("retire_items", next(ids)),
        "rotate_pools": lambda: site.manage("rotate_pools"),
        "export_bank": lambda: site.manage("export_bank", "eu-ai-act", site.folder / "export"),
    }
    return {f"`{name}`": command for name, command in commands.items()}


@contextmanager
def _requests(site: Deployment) -> Iterator[dict[str, Work]]:
    rng, cookies = random.Random(), signed_in(site)
    with site.serving() as registry, httpx.Client(base_url=registry.url, cookies=cookies, timeout=120) as client:

        def tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            return client.post("/mcp", json=call, headers=MCP).json()["result"]["structuredContent"]

        def start() -> dict[str, Any]:
            return client.post("/api/eval/attempt", json=identity(rng)).json()

        bodies = [submission(rng, start()) for _ in range(SUBMISSIONS)]
        cert_id = client.post("/api/eval/submit", json=bodies.pop()).json()["scoreReport"]["certId"]
        who = {"modelName": "m", "modelVersion": "1", "operatorName": "o", "operatorEmail": "o@example.org"}
        calls: dict[str, Work] = {
            "HTTP attempt": start,
            "HTTP submit": lambda: client.post("/api/eval/submit", json=bodies.pop()).raise_for_status(),
            "MCP attempt": lambda: tool("start_eval_attempt", who)["attemptId"],
            "MCP submit": lambda: tool("submit_eval", bodies.pop())["scoreReport"],
            "MCP verify": lambda: tool("verify_certification", {"certId": cert_id})["verification"],
            "`aioq verify`": lambda: run([OURS / "aioq", "verify", cert_id, "--server", registry.url], env=PLAIN),
        }
        yield calls | {f"`{path}`": fetching(client, path) for path in READS}


def measure(usual: Deployment, tenfold: Deployment) -> Iterator[tuple[object, ...]]:
    rows = list(in_pairs(_commands(usual, 1000), _commands(tenfold, 10_000), RUNS))
    with _requests(usual) as of_usual, _requests(tenfold) as of_tenfold:
        rows += in_pairs(of_usual, of_tenfold)
    for name, before, after in rows:
        yield name, before, after, after / before
