import multiprocessing
import os
import socket
import threading
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from granian import Granian
from granian.constants import HTTPModes, Interfaces, PyRuntimes
from granian.log import LogLevels

from aioq.terminal import program
from aioq_common.commands import SiteCommand
from aioq_common.location import prepare_data_folder
from aioq_common.migrating import migrate
from aioq_site.configuration.environment import is_loopback
from aioq_site.operations.node import prepare_node
from aioq_site.operations.schedule import keep_running_tasks
from itembank.files.importing import load_starter
from itembank.models import Pack

# Each open request has a thread, which mostly waits. They are started as they are needed.
MAX_OPEN_REQUESTS = 1024
# By default glibc, and the jemalloc in granian, keep freed memory for each thread, and large bodies' for good.
ALLOCATORS = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(2 << 20),
    "_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:500,oversize_threshold:1048576",
}
NEXT_STEPS = """
aioq is serving {url}

  First report   {aioq} measure --server {url} --operator "Your name" --email you@example.org --baseline random
  Guide          {url}/en/certification
  Admin          {url}/admin/  (first: {site} createsuperuser)
  Data           {data}
"""


class Command(SiteCommand):
    help = "Prepare the database and the keys, and serve the registry."
    # Not before the refusals, which must leave a database as it was.
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="More than one needs REDIS_URL.")
        parser.add_argument("--no-starter", action="store_true", help="Do not load the starter pack.")

    def handle(self, *, host: str, port: int, workers: int, no_starter: bool, **options: Any) -> None:
        if refusals := list(self.refusals(host, workers)):
            raise CommandError("\n".join(refusals))
        address = self.free_address(host, port)
        prepare_data_folder()
        if not settings.AIOQ_PUBLIC_URL_IS_SET:
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            settings.AIOQ_PUBLIC_URL = os.environ["AIOQ_PUBLIC_URL"] = url

        migrate()
        notices = prepare_node()
        if settings.AIOQ_EMBEDDED and not no_starter and not Pack.objects.exists():
            load_starter()
        # SQLite stays open, which is how a move to PostgreSQL can tell that it is being served.
        if not settings.AIOQ_EMBEDDED:
            connection.close()

        programs = {"aioq": program("aioq"), "site": program("aioq-site")}
        self.stdout.write(NEXT_STEPS.format(url=settings.AIOQ_PUBLIC_URL, data=settings.AIOQ_DATA_DIR, **programs))
        self.say(*(f"Note: {notice}" for notice in notices))
        self.stdout.flush()
        if not settings.REDIS_URL:
            # Here and not in the worker, where they would slow requests and add to its memory.
            threading.Thread(target=keep_running_tasks, daemon=True).start()
        os.environ.update(ALLOCATORS | os.environ)
        # A forked worker would share this process's connections, and miss the address set above.
        multiprocessing.set_start_method("spawn", force=True)
        Granian(
            "aioq_site.server.rsgi:application",
            address=address,
            port=port,
            interface=Interfaces.RSGI,
            py_runtime=PyRuntimes.threading,
            http=HTTPModes.http1,
            websockets=False,
            workers=workers,
            blocking_threads=MAX_OPEN_REQUESTS,
            respawn_failed_workers=True,
            workers_kill_timeout=10,
            log_level=LogLevels.error,
            log_dictconfig=settings.LOGGING,
        ).serve()

    @staticmethod
    def refusals(host: str, workers: int) -> Iterator[str]:
        if workers < 1:
            yield "Give --workers a number from 1."
        if workers > 1 and not settings.REDIS_URL:
            yield "Several workers need shared rate limits: set REDIS_URL, or use --workers 1."
        if not settings.AIOQ_PUBLIC_URL_IS_SET and not (settings.AIOQ_EMBEDDED and is_loopback(host)):
            yield "Set AIOQ_PUBLIC_URL to the address that users will reach: it is signed into every report."
        if settings.AIOQ_PUBLIC_URL.startswith("https:") and settings.AIOQ_TRUSTED_PROXIES is None:
            yield "Set AIOQ_TRUSTED_PROXIES to the number of proxies in front, or all clients share one allowance."

    @staticmethod
    def free_address(host: str, port: int) -> str:
        # granian shares a port that is in use, and would answer only a part of its requests.
        try:
            with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                return probe.getsockname()[0]
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another --port.") from error
