"""Measuring, and printing what was measured."""

import asyncio
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx

RUNS, ROUNDS = 3, 9
CONNECTIONS = 16
Work = Callable[[], object]


def seconds(work: Work, runs: int = RUNS) -> float:
    """The median."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(command: Sequence[Any], **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def in_turns(works: Sequence[Work], rounds: int = ROUNDS) -> list[float]:
    """Medians in ms. The works take turns, so that a slow spell of the machine falls on all alike.

    After a run or two to warm up, each runs once a round, or five times if it is quick.
    """
    runs = [5 if seconds(work, 1) < 0.5 and seconds(work, 1) < 0.1 else 1 for work in works]
    times = [list(map(seconds, works, runs)) for _ in range(rounds)]
    return [1000 * statistics.median(each) for each in zip(*times, strict=True)]


def in_pairs(
    small: dict[str, Work], large: dict[str, Work], rounds: int = ROUNDS
) -> Iterator[tuple[str, float, float]]:
    """Each work's name, and its ms at the two sizes."""
    for name in small:
        before, after = in_turns([small[name], large[name]], rounds)
        yield name, before, after


def fetching(client: httpx.Client, url: str, **options: Any) -> Work:
    return lambda: client.get(url, **options).raise_for_status()


def throughput(url: str, bodies: Sequence[bytes]) -> tuple[float, list[bytes]]:
    """POSTs each body, and returns requests a second and the replies. Anything but a 201 is an error.

    It speaks HTTP itself, since a full client would take a third of the machine from the server.
    """
    address, replies = urlsplit(url), []
    head = f"POST {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: application/json\r\n".encode()
    queue = iter([b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body) for body in bodies])

    async def connection() -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port, limit=1 << 20)
        for request in queue:
            writer.write(request)
            header = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"content-length: (\d+)", header, re.IGNORECASE)
            if not header.startswith(b"HTTP/1.1 201") or not length:
                raise RuntimeError(f"{url} answered {header!r}")
            replies.append(await reader.readexactly(int(length[1])))
        writer.close()

    async def load() -> None:
        await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))

    return len(bodies) / seconds(lambda: asyncio.run(load()), 1), replies


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, a row at a time as each is measured."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.{0 if value >= 100 else 1 if value >= 2 else 2}f}"
        return "n/a" if value is None else str(value)

    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def verdict(holds: bool) -> str:
    return "met" if holds else "**missed**"
