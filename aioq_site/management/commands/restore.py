from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from aioq_site.restore import restore_backup
from operators.commands import SiteCommand


class Command(SiteCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup of either."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A file that `backup` made.")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            records, taken_at, notes = restore_backup(file)
        except OSError as error:
            raise CommandError(f"Nothing was restored: {error}.") from error
        self.say(f"Restored {records} records, as of {taken_at:%Y-%m-%d %H:%M} UTC.", *notes)
