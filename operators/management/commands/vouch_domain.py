from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from operators.accounts.lookup import usable_account
from operators.domains.claims import stop_vouching, vouch


class Command(SiteCommand):
    help = "Verifies a domain for an account on staff's word, with no DNS record."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument("domain", metavar="DOMAIN")
        parser.add_argument("--stop", action="store_true", help="Stop vouching. Signed records stay as they are.")

    def handle(self, email: str, domain: str, stop: bool, **options: Any) -> None:
        self.say((stop_vouching if stop else vouch)(usable_account(email), domain, self.actor))
