"""Closing the SQLite database that a registry has left, so that its log goes on in one place only."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from aioq.errors import Invalid
from aioq.formats.canonical import timestamp
from aioq.private_files import write_private_file
from aioq_site.configuration.service_urls import SQLITE_FILE, moved_marker
from registry.models import LogHead, SigningKey


def refuse_if_open(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=1)) as database:
        try:
            database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise Invalid(
                f"Another process has {path} open. To move the registry, stop `serve` and back up again. "
                "To try a restore, set AIOQ_DATA_DIR to a new folder."
            ) from error


def mark_moved(path: Path) -> str:
    write_private_file(moved_marker(path), f"{timestamp(timezone.now())}\n".encode())
    return f"The registry has moved, so {path} now refuses to be used."


def close_old_database(*, restoring: bool = False) -> list[str]:
    """Marks the data folder's SQLite database as moved, if PostgreSQL now holds the same log."""
    path = settings.AIOQ_DATA_DIR / SQLITE_FILE
    if connection.vendor == "sqlite" or not path.exists() or moved_marker(path).exists():
        return []
    try:
        with closing(sqlite3.connect(path)) as database:
            origin, kid, size = database.execute("SELECT origin, key_id, size FROM registry_loghead").fetchone()
    except (sqlite3.DatabaseError, TypeError):
        # It is damaged or has no log, so nothing can be signed from it.
        return []
    same_log = LogHead.objects.filter(origin=origin)
    # A log has no origin until it is first served.
    if not same_log.exists() or not (origin or SigningKey.objects.filter(kid=kid).exists()):
        return []
    if restoring:
        refuse_if_open(path)
        if not same_log.filter(size__gte=size).exists() or not SigningKey.objects.filter(kid=kid).exists():
            raise Invalid(
                f"{path} has changed since this backup, so nothing was restored. To move the registry, back it up "
                "again. To go back to this backup, set AIOQ_DATA_DIR to a new folder."
            )
    return [mark_moved(path)]
