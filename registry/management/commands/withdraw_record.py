from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from registry.withdrawal import withdraw_record


class Command(SiteCommand):
    help = "Withdraw a record, for good, with a public reason."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id")
        parser.add_argument("--reason", required=True)
        parser.add_argument("--hide", action="store_true", help="Also stop serving its contents.")

    def handle(self, *, id: str, reason: str, hide: bool, **options: Any) -> None:
        record = withdraw_record(id, reason, self.actor, hide=hide)
        self.say(f"{record.cert_id} is withdrawn{' and hidden' if hide else ''}.")
