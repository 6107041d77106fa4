from typing import Any

from django.conf import settings

from aioq.errors import Invalid, Problem
from aioq_common.commands import SiteCommand
from registry.log.keyring import held_signers, require_node_folder
from registry.log.ledger import read_ledger, rotate_signing_key
from registry.models import SigningKey


class Command(SiteCommand):
    help = "Sign with a new key from now on: the unused one that this node holds, if any. Old records still verify."

    def handle(self, **options: Any) -> None:
        require_node_folder()
        old_kid = read_ledger().kid
        unused = held_signers().keys() - set(SigningKey.objects.values_list("kid", flat=True))
        if len(unused) > 1:
            problems = [Problem("", kid) for kid in sorted(unused)]
            raise Invalid("This node holds several unused keys. Remove all but the one that every node has.", problems)
        kid = rotate_signing_key(self.actor)
        self.say(f"The registry now signs with {kid}, and no longer with {old_kid}.")
        if not unused:
            self.say(f"The key is new, and only in {settings.AIOQ_SIGNING_KEYS_DIR}. Make a backup.")
            if not settings.AIOQ_EMBEDDED:
                self.say("A node that does not share that folder answers 503 until you copy the key to it.")
