from argparse import ArgumentParser
from typing import Any

from aioq.errors import Invalid
from aioq_common.commands import SiteCommand
from itembank.publishing.retirement import retire_items


class Command(SiteCommand):
    help = "Retire Gate B variants. Their keys become public 25 hours later."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="+")
        parser.add_argument("--reason", default="Retired by staff.", help="Kept for staff; not published.")
        parser.add_argument(
            "--replacement",
            action="append",
            default=[],
            metavar="ID",
            help="The approved variant that takes the place. Give one for each id, in the same order.",
        )
        parser.add_argument("--trust-clock", action="store_true", help="Go on though the clock is behind stored dates.")

    def handle(self, *, ids: list[str], reason: str, replacement: list[str], trust_clock: bool, **options: Any) -> None:
        if replacement and len(replacement) != len(ids):
            raise Invalid("Give --replacement once for each id, or not at all. Nothing was retired.")
        chosen = dict(zip(ids, replacement, strict=False))
        for retirement in retire_items(ids, reason, self.actor, replacements=chosen, trust_clock=trust_clock):
            self.say(*retirement.lines())
        self.say("Retired. The keys become public 25 hours after retirement.")
