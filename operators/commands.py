"""What all of our management commands share."""

import getpass
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from aioq.errors import AioqError
from aioq.terminal import printable


def migrate() -> None:
    call_command("migrate", interactive=False, verbosity=0)


def migrate_embedded() -> None:
    """Lets a command be the first thing that a new deployment runs."""
    if settings.AIOQ_EMBEDDED:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            migrate()


class SiteCommand(BaseCommand):
    requires_system_checks = []

    @property
    def actor(self) -> str:
        return f"{getpass.getuser()} (command line)"

    def say(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(printable(line))

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate_embedded()
        try:
            return super().execute(*args, **options)
        except AioqError as error:
            raise CommandError("\n  ".join(map(printable, [error.message, *map(str, error.problems)]))) from error
