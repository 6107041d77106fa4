from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aioq.formats.jsonfile import read_json
from aioq_common.commands import SiteCommand
from evaluation.references.revisions import publish_reference


class Command(SiteCommand):
    help = "Publish the entries of a reference file that were measured on this deployment's newest banks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--same-bank", action="store_true", help="Vouch for entries that name no pool.")

    def handle(self, *, file: Path, same_bank: bool, **options: Any) -> None:
        published, skipped = publish_reference(read_json(file), self.actor, same_bank=same_bank)
        self.say(*(f"Skipped {pack_id}: {reason}." for pack_id, reason in skipped.items()))
        self.say(f"Published: {', '.join(published) or 'no entry'}.")
