"""Keeping erased text out of the embedded database's files. `secure_delete`, in the settings, does the rest."""

from django.db import connection

# Writers wait while the checkpoint waits for readers.
_BUSY_TIMEOUT_MS = 2000


def empty_write_ahead_log() -> None:
    """SQLite's log holds earlier states of pages. If a long read is in the way, a periodic task tries again."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
