from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from itembank.publishing.restored_reserve import allow_sealing


class Command(SiteCommand):
    help = "After a restore, confirm that none of a pack's reserve was served since the backup, so it can be sealed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack")

    def handle(self, *, pack: str, **options: Any) -> None:
        self.say(allow_sealing(pack, self.actor))
