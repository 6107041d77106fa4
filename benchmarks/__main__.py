"""`make bench`: each figure beside its peer from the same run. docs/performance.md gives the method."""

import argparse
import os
import platform
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks import browsing, bulk, devices, features, log, running, studies, writes
from benchmarks.servers import Deployment
from benchmarks.timing import table
from tests.support.services import Service, create_database, postgresql, redis_server

AUDITED = 100_000
PARTS = (
    "fill",
    "writes",
    "devices",
    "browsing",
    "growth",
    "exports",
    "audit",
    "importing",
    "log",
    "running",
    "features",
    "studies",
)


def _fill(reports: int, site: Deployment) -> None:
    site.manage("migrate")
    module = "benchmarks.fill" if site.released else "tests.support.fill"
    site.manage("shell", "-c", f"from {module} import fill; fill({reports})")


class Bench:
    def __init__(self, stack: ExitStack, reports: int, on_postgresql: bool, keep: Path | None) -> None:
        self.stack, self.reports, self.on_postgresql = stack, reports, on_postgresql
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="aioq-bench-")))
        self.kept = keep.resolve() if keep else self.folder
        self.services = cache(self._services)
        self.filled = cache(self._filled)

    def _services(self) -> tuple[Service, Service]:
        database = postgresql(shared_buffers="1GB", max_wal_size="4GB")
        return self.stack.enter_context(database), self.stack.enter_context(redis_server())

    def site(self, name: str, on_postgresql: bool | None = None) -> Deployment:
        if not (self.on_postgresql if on_postgresql is None else on_postgresql):
            return Deployment(self.folder / name)
        database, redis = self.services()
        return Deployment(self.folder / name, {"DATABASE_URL": create_database(database, name), "REDIS_URL": redis.url})

    def _kept(self, name: str, fill: Callable[[Deployment], object], released: bool = False) -> Deployment:
        """A registry on SQLite, which is filled unless an earlier run finished it."""
        site = Deployment(self.kept / f"aioq-bench-{name}", released=released)
        if not (finished := site.folder / "filled").exists():
            shutil.rmtree(site.folder, ignore_errors=True)
            site.folder.mkdir(parents=True)
            fill(site)
            finished.touch()
        site.manage("migrate")
        return site

    def _filled(self, reports: int) -> Deployment:
        if not self.on_postgresql:
            return self._kept(str(reports), partial(_fill, reports))
        _fill(reports, site := self.site(f"filled{reports}"))
        return site

    def _exported_by_released(self) -> Deployment | None:
        def copy(site: Deployment) -> None:
            site.manage("migrate")
            bulk.copy_reports(self.filled(self.reports), site)

        return None if self.on_postgresql else self._kept(f"{self.reports}-copied", copy, released=True)

    def _audited(self) -> tuple[Deployment, Deployment]:
        """A copy that is upgraded, and the registry that 0.1.0 filled."""
        count = min(self.reports, AUDITED)
        released = self._kept(f"{count}-released", partial(_fill, count), released=True)
        copy = partial(shutil.copytree, released.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("filled"))
        return self._kept(f"{count}-upgraded", lambda site: copy(site.folder)), released

    def fill(self) -> None:
        """Makes the small registries on another core, while the large one fills."""
        if self.on_postgresql:
            self.services()
        with ThreadPoolExecutor(1) as beside:
            jobs: list[Future[Any]] = [beside.submit(self.filled, size) for size in {1000, 10_000} - {self.reports}]
            jobs.append(beside.submit(self._audited))
            jobs.append(beside.submit(browsing.flatten, self.filled(self.reports)))
            self._exported_by_released()
        for job in jobs:
            job.result()
        # Otherwise the next part's commits wait for these gigabytes to be written.
        os.sync()

    def writes(self) -> None:
        embedded = writes.measure("SQLite", self.site("embedded", False), f"sqlite:///{self.folder}/floor.db")
        floor = create_database(self.services()[0], "floor")
        rows = chain(embedded, writes.measure("PostgreSQL", self.site("writes", True), floor))
        table("Writes", writes.HEADER, rows)

    def devices(self) -> None:
        rows = chain(
            devices.measure("SQLite", devices.EMBEDDED, partial(self.site, on_postgresql=False)),
            devices.measure("PostgreSQL", devices.PRODUCTION, partial(self.site, on_postgresql=True), self.services()),
        )
        table("Speed devices", devices.HEADER, rows)

    def browsing(self) -> None:
        rows = browsing.beside_peers(self.filled(self.reports))
        table(f"Browsing {self.reports:,} reports, ms", browsing.PEER_HEADER, rows)

    def growth(self) -> None:
        rows = browsing.growth(self.filled(10_000), self.filled(self.reports))
        table(f"From 10,000 to {self.reports:,} reports, ms", browsing.GROWTH_HEADER, rows)

    def exports(self) -> None:
        rows = bulk.exports(self.filled(self.reports), self._exported_by_released())
        table(f"Exporting {self.reports:,} records, seconds a million", bulk.EXPORT_HEADER, rows)

    def audit(self) -> None:
        table(f"`aioq audit` of {min(self.reports, AUDITED):,}", bulk.AUDIT_HEADER, bulk.audit(*self._audited()))

    def importing(self) -> None:
        table("`import_bank`", bulk.IMPORT_HEADER, bulk.importing(self.folder / "importing"))

    def log(self) -> None:
        rows = log.growth(self.filled(1000), self.filled(self.reports))
        table(f"The log, from 1,000 to {self.reports:,} leaves", log.GROWTH_HEADER, rows)

    def running(self) -> None:
        table("`aioq measure`", running.HEADER, running.measure(self.site("running", False)))
        table("A private study of two arms", running.HEADER, running.private_study(self.folder / "private"))
        table("A bank ten times the size", running.GROWTH_HEADER, running.growth(self.folder / "private"))

    def features(self) -> None:
        table("Other features", features.HEADER, features.measure(self.site("usual"), self.site("tenfold")))

    def studies(self) -> None:
        table("A study's cost", studies.COST_HEADER, studies.cost(self.site("studies")))
        table("What a study can show", studies.POWER_HEADER, studies.power())
        table("How often `sealedGap` is `higher`", studies.GAP_HEADER, studies.gaps())
        table("How often `aioq compare --fail-if-lower` fails", studies.BUILD_HEADER, studies.failed_builds())


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--reports", type=int, default=1_000_000, help="The size of the large registry.")
    parser.add_argument("--postgresql", action="store_true", help="Read from PostgreSQL, not SQLite.")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="Keep and reuse the filled SQLite registries.")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with ExitStack() as stack:
        bench = Bench(stack, arguments.reports, arguments.postgresql, arguments.keep)
        for part in dict.fromkeys(arguments.only):
            getattr(bench, part)()


if __name__ == "__main__":
    main()
