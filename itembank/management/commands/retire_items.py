from argparse import ArgumentParser
from typing import Any

from itembank.retirement import retire_items
from operators.commands import SiteCommand


class Command(SiteCommand):
    help = "Retire Gate B variants. Their keys become public 25 hours later."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="+")
        parser.add_argument("--reason", default="Retired by staff.", help="Kept for staff; not published.")

    def handle(self, *, ids: list[str], reason: str, **options: Any) -> None:
        self.say(*(f"Published {epoch.summary()}" for epoch in retire_items(ids, reason, self.actor)))
        self.say("Retired. The keys become public 25 hours after retirement.")
