from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from itembank.publishing.holds import confirm_pool


class Command(SiteCommand):
    help = "After a restore, confirm that a pack's pool has no variant whose key is public, so that it takes attempts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack")

    def handle(self, *, pack: str, **options: Any) -> None:
        self.say(confirm_pool(pack, self.actor))
