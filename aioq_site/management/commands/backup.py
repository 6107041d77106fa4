from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from aioq_site.backup import write_backup
from operators.commands import SiteCommand


class Command(SiteCommand):
    help = "Write the database and the keys to one new file. The site can keep running."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A zip file to make.")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            records, notes = write_backup(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error
        self.say(f"Saved {records} records to {file}. It holds private keys and items: keep it secret.", *notes)
