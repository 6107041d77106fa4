"""What all of our management commands share."""

import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from aioq.errors import AioqError
from aioq.terminal import printable

# Any number that no other program on the same database takes as a lock.
_MIGRATION_LOCK = int.from_bytes(b"aioq")


def needs_migration() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate() -> None:
    """Lets any command be the first that a deployment runs, on any number of nodes at once."""
    # A migration locks tables to renew their triggers, even when it has nothing else to do.
    if not needs_migration():
        return
    # One transaction, so that a process that is killed leaves no table without its triggers.
    # On SQLite it is also the lock.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        if needs_migration():
            call_command("migrate", interactive=False, verbosity=0)


class SiteCommand(BaseCommand):
    requires_system_checks = []
    migrates = True

    @property
    def actor(self) -> str:
        try:
            return f"{getpass.getuser()} (command line)"
        except (KeyError, OSError):
            # A container may run under a user id that has no name.
            return "command line"

    def say(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(printable(line))

    def execute(self, *args: Any, **options: Any) -> Any:
        if self.migrates:
            migrate()
        try:
            return super().execute(*args, **options)
        except AioqError as error:
            raise CommandError("\n  ".join(map(printable, [error.message, *map(str, error.problems)]))) from error
