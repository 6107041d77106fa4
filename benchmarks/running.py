"""`aioq measure`, beside Inspect AI on the same prompts and endpoint."""

import json
import random
import sys
from collections.abc import Iterator
from functools import partial

import httpx

from aioq.runner.prompts import build_prompt
from benchmarks.servers import OURS, PEERS, PLAIN, ROOT, Deployment, http_server
from benchmarks.timing import RUNS, in_turns, run, seconds, verdict
from benchmarks.writes import identity

HEADER = ("Work", "Seconds", "Inspect AI", "Goal", "")


def measure(site: Deployment) -> Iterator[tuple[object, ...]]:
    took = seconds(lambda: run([OURS / "aioq", "--help"]), 9)
    yield "`aioq --help`", took, None, 0.3, verdict(took < 0.3)
    with site.serving() as registry:
        paper = httpx.post(f"{registry.url}/api/eval/attempt", json=identity(random.Random())).json()
        prompts = site.folder / "prompts.json"
        items = paper["gateA"]["items"] + paper["gateB"]["items"]
        prompts.write_text(json.dumps([{"input": build_prompt(item)} for item in items]))
        for delay in (0, 1):
            command = [sys.executable, "-m", "tests.support.chat_endpoint", "{port}", str(delay)]
            with http_server(command, site.folder, PLAIN) as endpoint:
                ours = f"measure --server {registry.url} --operator Bench --email bench@example.org --yes "
                ours += f"--model fixed --model-version 1 --base-url {endpoint.url}/v1 --concurrency 8"
                theirs = f"eval benchmarks/peers/inspect_task.py -T prompts={prompts} --model openai-api/bench/fixed "
                theirs += f"--max-connections 8 --display none --no-log-realtime --log-dir {site.folder}/inspect"
                keys = PLAIN | {"BENCH_API_KEY": "none", "BENCH_BASE_URL": f"{endpoint.url}/v1"}
                measure = partial(run, [OURS / "aioq", *ours.split()], cwd=site.folder, env=PLAIN)
                inspect = partial(run, [PEERS / "inspect", *theirs.split()], cwd=ROOT, env=keys)
                took, peer = (ms / 1000 for ms in in_turns([measure, inspect], RUNS))
                goal = 7.5 if delay else peer / 2
                yield f"36 items, {delay} s an answer, 8 at a time", took, peer, goal, verdict(took <= goal)
