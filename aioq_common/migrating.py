"""Bringing the database up to this version, from any number of processes at once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

# Any number that no other program on the same database takes as a lock.
_LOCK = int.from_bytes(b"aioq")
# Recorded while migrating. Permissions and roles are made after the last migration, so a kill could leave them out.
UNFINISHED = ("aioq", "unfinished")


def needs_migration() -> bool:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    return UNFINISHED in loader.applied_migrations or bool(executor.migration_plan(loader.graph.leaf_nodes()))


def mark_unfinished() -> None:
    MigrationRecorder(connection).record_applied(*UNFINISHED)


def migrate() -> None:
    """Lets any command be the first that a deployment runs, on any number of nodes at once."""
    # A migration locks tables to renew their triggers, even when it has nothing else to do.
    if not needs_migration():
        return
    with migration_lock():
        if needs_migration():
            mark_unfinished()
            call_command("migrate", interactive=False, verbosity=0)
            MigrationRecorder(connection).record_unapplied(*UNFINISHED)


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with connection.constraint_checks_disabled(), transaction.atomic():
            yield
        return
    # No transaction is open, so that a migration can build an index concurrently.
    with connection.cursor() as cursor:
        # That build waits for every running statement, and would deadlock with one that waits for this lock.
        while not cursor.execute("SELECT pg_try_advisory_lock(%s)", [_LOCK]).fetchone()[0]:
            time.sleep(0.2)
        try:
            yield
        finally:
            if connection.is_usable():
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_LOCK])
