"""`aioq measure` and a private `aioq study`, beside Inspect AI on the same prompts and endpoint."""

import json
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import httpx

from aioq.banks.private import STARTER, bank_from_files, starter_sources
from aioq.runner.folder import items_of
from aioq.runner.prompts import build_prompt
from benchmarks.servers import OURS, PEERS, PLAIN, ROOT, Deployment, http_server
from benchmarks.timing import RUNS, Work, in_turns, run, seconds, verdict
from benchmarks.writes import identity
from tests.support.services import Service

HEADER = ("Work", "Seconds", "Inspect AI", "Goal", "")
GROWTH_HEADER = ("Work", "The starter", "Ten times", "Ratio", "Goal", "")
AT_A_TIME = 8
# A child's peak starts at its parent's, so a small process stands between it and this one.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
)


def measure(site: Deployment) -> Iterator[tuple[object, ...]]:
    took = seconds(lambda: run([OURS / "aioq", "--help"]), 9)
    yield "`aioq --help`", took, None, 0.3, verdict(took < 0.3)
    with site.serving() as registry:
        paper = httpx.post(f"{registry.url}/api/eval/attempt", json=identity(random.Random())).json()
        words = f"measure --server {registry.url} --operator Bench --email bench@example.org --yes"
        for delay in (0, 1):
            took, peer = _beside_inspect(words, map(build_prompt, items_of(paper)), delay, site.folder)
            goal = 7.5 if delay else peer / 2
            yield f"36 items, {delay} s an answer, {AT_A_TIME} at a time", took, peer, goal, verdict(took <= goal)


def private_study(folder: Path) -> Iterator[tuple[object, ...]]:
    bank = bank_from_files([STARTER])
    prompts = [build_prompt(item, context=context) for context in (None, bank.guide) for item in items_of(bank.paper)]
    for delay in (0, 1):
        took, peer = _beside_inspect("study --bank starter --paired", prompts, delay, folder)
        goal = 1.1 * len(prompts) * delay / AT_A_TIME if delay else peer / 5
        work = f"{len(prompts)} requests, {delay} s an answer, {AT_A_TIME} at a time"
        yield work, took, peer, goal, verdict(took <= goal)


def growth(folder: Path) -> Iterator[tuple[object, ...]]:
    with chat_endpoint(0, folder) as endpoint:
        commands = [
            asking(f"study --bank {bank} --paired", endpoint) for bank in (STARTER, tenfold_starter(folder / "bank"))
        ]
        times = [ms / 1000 for ms in in_turns([partial(run, each, cwd=folder, env=PLAIN) for each in commands], RUNS)]
        peaks = [
            float(subprocess.check_output([sys.executable, "-c", _PEAK, *each], cwd=folder, env=PLAIN))
            for each in commands
        ]
    for name, (small, large) in (("Seconds", times), ("Peak memory, MB", peaks)):
        yield name, small, large, large / small, 10, verdict(large / small <= 10)


def tenfold_starter(folder: Path) -> Path:
    folder.mkdir(parents=True)
    for source in starter_sources():
        document = source.document
        if "items" in document:
            document["items"] = [
                item | {"id": f"{item['id']}-{copy}", "scenario": {"en": f"Case {copy}. {item['scenario']['en']}"}}
                for copy in range(10)
                for item in document["items"]
            ]
        (folder / Path(source.name).name).write_text(json.dumps(document))
    return folder


def chat_endpoint(delay: int, folder: Path) -> AbstractContextManager[Service]:
    return http_server([sys.executable, "-m", "tests.support.chat_endpoint", "{port}", str(delay)], folder, PLAIN)


def asking(words: str, endpoint: Service) -> list[str]:
    model = f"--model fixed --model-version 1 --base-url {endpoint.url}/v1 --concurrency {AT_A_TIME}"
    return [str(OURS / "aioq"), *words.split(), *model.split()]


def _beside_inspect(words: str, prompts: Iterable[str], delay: int, folder: Path) -> list[float]:
    """The seconds that aioq takes with these words, and that Inspect AI takes for the prompts."""
    with chat_endpoint(delay, folder) as endpoint:
        (file := folder / "prompts.json").write_text(json.dumps([{"input": prompt} for prompt in prompts]))
        theirs = f"eval benchmarks/peers/inspect_task.py -T prompts={file} --model openai-api/bench/fixed "
        theirs += f"--max-connections {AT_A_TIME} --display none --no-log-realtime --log-dir {folder}/inspect"
        keys = PLAIN | {"BENCH_API_KEY": "none", "BENCH_BASE_URL": f"{endpoint.url}/v1"}
        works: list[Work] = [
            partial(run, asking(words, endpoint), cwd=folder, env=PLAIN),
            partial(run, [PEERS / "inspect", *theirs.split()], cwd=ROOT, env=keys),
        ]
        # Waiting for a slow endpoint takes long, and hardly varies.
        return [seconds(work, 1) for work in works] if delay else [ms / 1000 for ms in in_turns(works, RUNS)]
