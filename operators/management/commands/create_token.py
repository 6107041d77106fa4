from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from aioq_common import events
from aioq_common.commands import SiteCommand
from operators.accounts.lookup import usable_account
from operators.credentials import create_credential
from operators.models import Credential


class Command(SiteCommand):
    help = "Prints a new bearer token for an account, and nothing else. Its owner can revoke it at /me/keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", metavar="EMAIL")

    def handle(self, email: str, **options: Any) -> None:
        user = usable_account(email)
        with transaction.atomic():
            token = create_credential(user, Credential.Kind.TOKEN, "Made by staff")
            events.record(self.actor, "create token", [f"Account {user.pk}"])
        self.say(token)
