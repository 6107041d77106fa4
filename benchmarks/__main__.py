"""`make bench`: each figure beside its peer from the same run. docs/performance.md gives the method."""

import argparse
import os
import platform
import tempfile
from contextlib import ExitStack
from functools import cache, partial
from itertools import chain
from pathlib import Path

from benchmarks import browsing, devices, features, log, running, studies, writes
from benchmarks.servers import Deployment
from benchmarks.timing import table
from tests.support.services import Service, create_database, postgresql, redis_server

PARTS = ("writes", "devices", "browsing", "growth", "exports", "log", "running", "features", "studies")


class Bench:
    def __init__(self, stack: ExitStack, reports: int, on_postgresql: bool) -> None:
        self.stack, self.reports, self.on_postgresql = stack, reports, on_postgresql
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="aioq-bench-")))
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

    def _filled(self, reports: int) -> Deployment:
        site = self.site(f"filled{reports}")
        site.manage("migrate")
        site.manage("shell", "-c", f"from benchmarks.fill import fill; fill({reports})")
        return site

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
        table("Exports", browsing.EXPORT_HEADER, browsing.exports(self.filled(self.reports)))

    def log(self) -> None:
        rows = log.growth(self.filled(1000), self.filled(self.reports))
        table(f"The log, from 1,000 to {self.reports:,} leaves", log.GROWTH_HEADER, rows)
        audited = min(self.reports, 100_000)
        table("`aioq audit`", log.AUDIT_HEADER, log.audit(self.filled(audited), audited))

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
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with ExitStack() as stack:
        bench = Bench(stack, arguments.reports, arguments.postgresql)
        for part in arguments.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
