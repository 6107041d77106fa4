from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from evaluation.references.revisions import remove_reference


class Command(SiteCommand):
    help = "Take a pack's bands out of the reference file. Reports that were issued keep theirs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack")

    def handle(self, *, pack: str, **options: Any) -> None:
        self.say(remove_reference(pack, self.actor))
