from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aioq.errors import refusing_os_errors
from aioq.private_files import write_keeping_earlier
from aioq_common.commands import SiteCommand
from itembank.files.exporting import export_bank


class Command(SiteCommand):
    help = "Write a pack and its items to a folder. The files hold the private pool and its salts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack")
        parser.add_argument("folder", type=Path)

    def handle(self, *, pack: str, folder: Path, **options: Any) -> None:
        for name, content in export_bank(pack, self.actor).items():
            with refusing_os_errors(f"Cannot write {folder / name}"):
                kept = write_keeping_earlier(folder / name, content)
            self.say(f"Wrote {folder / name}", *([f"Kept what it held as {kept}"] if kept else []))
        self.say("These files hold the private pool and its salts. Keep them secret.")
