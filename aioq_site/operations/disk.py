"""Noticing that a disk is full, and saying so."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from aioq.errors import Unavailable

logger = logging.getLogger(__name__)

MIN_FREE_BYTES = 4 * 1024 * 1024
# PostgreSQL's code, then SQLite's. SQLite reports a quota, or no room for its index, as an I/O error.
FULL_CODES = ("53100", "SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_full_until = 0.0


def _refusal(which: str) -> Unavailable:
    logger.error("The disk of %s is full, or takes no writes. Free some space.", which)
    return Unavailable("The registry's disk is full, so it stores nothing. Try again later.")


def database_is_full() -> Unavailable:
    """Notes a write that failed for want of room, which is all that a node can see of PostgreSQL's disk."""
    global _full_until
    _full_until = time.monotonic() + Unavailable.retry_after
    return _refusal("the database")


def require_room() -> None:
    folder = Path(str(settings.DATABASES["default"]["NAME"])).parent
    if time.monotonic() < _full_until or (settings.AIOQ_EMBEDDED and shutil.disk_usage(folder).free < MIN_FREE_BYTES):
        raise _refusal("the database")


@contextmanager
def refusing_when_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _refusal("the temporary folder") from error
