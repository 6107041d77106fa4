"""What all of our management commands share."""

import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError

from aioq.errors import AioqError
from aioq.terminal import printable
from aioq_common.location import require_registry
from aioq_common.migrating import migrate


class SiteCommand(BaseCommand):
    requires_system_checks = []
    # Whether it needs a registry, brought up to this version, and whether it may be the first to make one.
    migrates = True
    may_create = False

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
            require_registry(may_create=self.may_create)
            migrate()
        try:
            return super().execute(*args, **options)
        except AioqError as error:
            raise CommandError("\n  ".join(map(printable, [error.message, *map(str, error.problems)]))) from error
