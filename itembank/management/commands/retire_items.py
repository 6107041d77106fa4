from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from itembank.publishing.retirement import retire_items


class Command(SiteCommand):
    help = "Retire Gate B variants. Their keys become public 25 hours later."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="+")
        parser.add_argument("--reason", default="Retired by staff.", help="Kept for staff; not published.")
        parser.add_argument("--trust-clock", action="store_true", help="Go on though the clock is behind stored dates.")

    def handle(self, *, ids: list[str], reason: str, trust_clock: bool, **options: Any) -> None:
        epochs = retire_items(ids, reason, self.actor, trust_clock=trust_clock)
        self.say(*(f"Published {epoch.summary()}" for epoch in epochs))
        self.say("Retired. The keys become public 25 hours after retirement.")
