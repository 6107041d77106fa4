from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection

from aioq.errors import refusing_os_errors
from aioq_common.commands import SiteCommand
from aioq_common.location import require_registry
from aioq_site.operations.backup import write_backup
from aioq_site.operations.moving import mark_moved, refuse_if_open


class Command(SiteCommand):
    help = "Write the database and the keys to one new file. The site can keep running."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A zip file to make.")
        parser.add_argument("--move", action="store_true", help="Then close this SQLite database to further use.")

    def handle(self, *, file: Path, move: bool, **options: Any) -> None:
        require_registry()
        database = Path(connection.settings_dict["NAME"])
        if move:
            if connection.vendor != "sqlite":
                raise CommandError("--move is for leaving SQLite. Unset DATABASE_URL to back that up.")
            connection.close()
            refuse_if_open(database)
        with refusing_os_errors(f"Cannot write {file}"):
            records, notes = write_backup(file, move=move)
        self.say(f"Saved {records} records to {file}. It holds private keys and items: keep it secret.", *notes)
        if move:
            self.say(mark_moved(database))
