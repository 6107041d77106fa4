"""Exports, the audit and a large import, beside version 0.1.0 and Datasette on the same data."""

import os
import shutil
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import httpx

from benchmarks.browsing import flatten
from benchmarks.features import bank_of
from benchmarks.servers import PEERS, PLAIN, Deployment, children, http_server, memory, worker_memory
from benchmarks.timing import RUNS, seconds, verdict

EXPORT_HEADER = ("Export", "aioq", "Extra memory, MB", "0.1.0", "Datasette", "Speed", "Goal: 2", "Ahead of Datasette")
AUDIT_HEADER = ("Version", "Seconds", "Processor seconds", "Peak memory, MB", "Speed", "Goal: 2, in 200 MB")
IMPORT_HEADER = ("Items", "aioq, seconds", "0.1.0, seconds", "Goal: no slower")
STALL_SECONDS = 2
IMPORTED_ITEMS = 10_000


def copy_reports(site: Deployment, released: Deployment) -> None:
    """Gives 0.1.0 what its exports read, without the studies, which it does not know."""
    tables = {"signingkey": "true", "withdrawal": "true", "record": "document_type != 'study'"}
    with closing(sqlite3.connect(released.folder / "aioq.sqlite3")) as database, database:
        database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-1000000")
        database.execute("ATTACH ? AS ours", [str(site.folder / "aioq.sqlite3")])
        for name, wanted in tables.items():
            table = f"registry_{name}"
            names = ", ".join(f'"{column[1]}"' for column in database.execute(f"PRAGMA main.table_info({table})"))
            database.execute(f"INSERT INTO main.{table} ({names}) SELECT {names} FROM ours.{table} WHERE {wanted}")


def _download(url: str, encoding: str = "identity") -> float:
    """Seconds for each million lines, with the time to unpack them."""
    start = time.perf_counter()
    with httpx.stream("GET", url, headers={"Accept-Encoding": encoding}, timeout=120) as response:
        lines = sum(chunk.count(b"\n") for chunk in response.raise_for_status().iter_bytes())
    return (time.perf_counter() - start) / lines * 1e6


def _export(site: Deployment, suffix: str, encoding: str = "identity") -> tuple[float, float]:
    """Its time, and the memory that the worker took for it."""
    with site.serving() as registry:
        httpx.get(url := f"{registry.url}/api/certifications/registry").raise_for_status()
        before = worker_memory(registry, "VmRSS")
        # A reader that stalls must not make the server hold the rest.
        with httpx.stream("GET", url := f"{url}.{suffix}", headers={"Accept-Encoding": encoding}):
            time.sleep(STALL_SECONDS)
        return _download(url, encoding), worker_memory(registry) - before


def _datasette_csv(site: Deployment) -> float:
    limits = "--setting max_csv_mb 0 --setting suggest_facets off --setting sql_time_limit_ms 60000"
    command: list[str | Path] = [PEERS / "datasette", flatten(site), "--port", "{port}", *limits.split()]
    with http_server(command, site.folder, PLAIN) as datasette:
        return _download(f"{datasette.url}/peers/report.csv?_stream=on&_size=max&_sort_desc=id&_nocount=1&_nofacet=1")


def exports(site: Deployment, released: Deployment | None) -> Iterator[tuple[object, ...]]:
    datasette = _datasette_csv(site)
    for suffix in ("csv", "jsonl"):
        before = released and _export(released, suffix)[0]
        for encoding in ("identity", "gzip"):
            took, extra = _export(site, suffix, encoding)
            goal = (before / took, verdict(2 * took <= before)) if before else (None, None)
            yield f"{suffix}, {encoding}", took, extra, before, datasette, *goal, verdict(took < datasette)


def _audit_once(auditor: Path, url: str) -> tuple[float, float, float]:
    """Seconds, the auditor's processor seconds, and the sum of its processes' peaks."""
    start, used = time.perf_counter(), os.times()
    process = subprocess.Popen([auditor, "audit", "--server", url, "--json"], env=PLAIN, stdout=subprocess.DEVNULL)
    peaks: dict[int, float] = {}
    while process.poll() is None:
        # Not the figure that wait() gives, which starts from this process's own size.
        with suppress(FileNotFoundError, ProcessLookupError):
            for pid in (process.pid, *children(process.pid)):
                peaks[pid] = memory(pid) or peaks.get(pid, 0)
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"The audit ended with status {process.returncode}.")
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(used[2:4]), sum(peaks.values())


def audit(site: Deployment, released: Deployment) -> Iterator[tuple[object, ...]]:
    """Each version audits its own server."""
    with site.serving() as ours, released.serving() as theirs:
        sides = ((site.programs / "aioq", ours.url), (released.programs / "aioq", theirs.url))
        turns = [[_audit_once(*side) for side in sides] for _ in range(RUNS)]
    now, before = ([statistics.median(each) for each in zip(*runs, strict=True)] for runs in zip(*turns, strict=True))
    yield "0.1.0", *before, None, None
    yield "aioq", *now, before[0] / now[0], verdict(2 * now[0] <= before[0] and now[2] < 200)


def _import_once(empty: Deployment, bank: Path) -> float:
    site = Deployment(empty.folder.with_suffix(".copy"), released=empty.released)
    shutil.copytree(empty.folder, site.folder)
    took = seconds(partial(site.manage, "import_bank", bank), 1)
    shutil.rmtree(site.folder)
    return took


def importing(folder: Path) -> Iterator[tuple[object, ...]]:
    bank = bank_of(folder / "bank", IMPORTED_ITEMS)
    sites = [Deployment(folder / "ours"), Deployment(folder / "released", released=True)]
    for site in sites:
        site.manage("migrate")
    turns = [[_import_once(site, bank) for site in sites] for _ in range(RUNS)]
    now, before = map(statistics.median, zip(*turns, strict=True))
    yield f"{IMPORTED_ITEMS:,}", now, before, verdict(now <= before)
