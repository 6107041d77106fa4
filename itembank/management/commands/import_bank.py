import gc
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aioq_common.commands import SiteCommand
from itembank.files.importing import import_sources, read_sources


class Command(SiteCommand):
    help = "Import packs and banks from JSON files or folders. One bad item fails all of it."
    may_create = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path)
        parser.add_argument("--publish", action="store_true", help="Publish each pack that would change.")
        parser.add_argument("--dry-run", action="store_true", help="Say what would happen, and change nothing.")

    def handle(self, *, paths: list[Path], publish: bool, dry_run: bool, **options: Any) -> None:
        # The collector would search the growing bank again and again, and find no garbage in it.
        gc.disable()
        try:
            self.say(*import_sources(read_sources(paths), self.actor, publish=publish, dry_run=dry_run))
        finally:
            gc.enable()
        if dry_run:
            self.say("This was a dry run: nothing was changed.")
