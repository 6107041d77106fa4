from typing import Any

from operators.commands import SiteCommand
from registry.ledger import rotate_signing_key


class Command(SiteCommand):
    help = "Sign with a new key from now on. Old records still verify."

    def handle(self, **options: Any) -> None:
        self.say(f"The registry now signs with {rotate_signing_key(self.actor)}.")
