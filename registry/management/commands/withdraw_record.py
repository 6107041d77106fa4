from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from registry.documents import find_record
from registry.withdrawal import withdraw_record


class Command(SiteCommand):
    help = "Withdraw a record, for good, with a public reason."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id")
        parser.add_argument("--reason", default="", help="Needed unless the record is hidden already.")
        parser.add_argument("--hide", action="store_true", help="Also stop serving its contents.")
        parser.add_argument("--erase", action="store_true", help="Hide it, and destroy its contents and names.")

    def handle(self, *, id: str, reason: str, hide: bool, erase: bool, **options: Any) -> None:
        was_hidden = find_record(id).hidden
        record = withdraw_record(id, reason, self.actor, hide=hide, erase=erase)
        self.say(f"{record} is withdrawn{', hidden and erased' if erase else ' and hidden' if hide else ''}.")
        if was_hidden and reason:
            self.say("It was hidden already, so it keeps its earlier reason.")
