"""The entry point of `manage.py` and `aioq-site`."""

import gc
import os
import signal
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import DatabaseError

from aioq_common.location import database_location


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "aioq_site.settings")
    # At its usual 700, the collector searches the modules again and again while they load.
    gc.set_threshold(100_000)
    # The database and exports hold private items, so no file that we create is for other users.
    os.umask(0o077)
    # By default these end the process on the spot, and leave half-written files of secrets behind.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    try:
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
        # Commands may run tasks. A web worker never does, and is spared Celery's memory.
        import aioq_site.celery  # noqa: F401

        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(f"Cannot start: {error}")
    except DatabaseError as error:
        if "--traceback" in sys.argv:
            raise
        # Later lines quote rows.
        reason = str(error).partition("\n")[0]
        sys.exit(
            f"The database failed: {reason}\nIt was looked for in {database_location()}. "
            "Check that it runs, and that DATABASE_URL or AIOQ_DATA_DIR is right."
        )
