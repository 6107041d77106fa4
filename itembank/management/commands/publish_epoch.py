from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from itembank.publishing.epochs import publish_epoch


class Command(SiteCommand):
    help = "Publish a pack's next epoch: its current Gate A set, and its pool topped up from the reserve."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack")
        parser.add_argument("--trust-clock", action="store_true", help="Go on though the clock is behind stored dates.")

    def handle(self, *, pack: str, trust_clock: bool, **options: Any) -> None:
        warnings: list[str] = []
        epoch = publish_epoch(pack, self.actor, trust_clock=trust_clock, warn=warnings.append)
        self.say(f"Published {epoch.summary()}", *warnings)
