from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aioq.formats.jsonfile import read_json
from aioq_common.commands import SiteCommand
from registry.certificates import import_certificates


class Command(SiteCommand):
    help = "Import legacy certificates as they were signed. If one does not verify, none is imported."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A JSON list of certificates.")
        parser.add_argument("--keys", type=Path, required=True, help="Their issuer's key document.")

    def handle(self, *, file: Path, keys: Path, **options: Any) -> None:
        self.say(f"Imported {import_certificates(read_json(file), read_json(keys), self.actor)} new certificates.")
