from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from aioq_common.commands import SiteCommand
from aioq_site.operations.restore import restore_backup
from itembank.models import Pack
from itembank.publishing.holds import ADVICE, current_hold
from itembank.publishing.restored_reserve import kept_open

DO_AGAIN = (
    "Whatever was done after that time is undone. Before you serve, do these again:",
    "  Withdrawals and hiding    withdraw_record",
    "  Erasures of records       withdraw_record --erase",
    "  Erasures of people        erase_person (also for accounts that their owners closed)",
    "  Key rotations             rotate_signing_key (a key that leaked since then signs again)",
    "  Retirements               retire_items",
    "  Blocks, revoked tokens, changed passwords, and accounts or staff rights that were taken away",
)


class Command(SiteCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup of either."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A file that `backup` made.")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            records, taken_at, notes = restore_backup(file, self.actor)
        except OSError as error:
            raise CommandError(f"Nothing was restored: {error}.") from error
        self.say(f"Restored {records} records, as of {taken_at:%Y-%m-%d %H:%M} UTC.", *DO_AGAIN, *notes)
        packs = Pack.objects.values_list("pk", flat=True)
        if held := list(filter(current_hold, packs)):
            self.say(
                "The backup is more than 25 hours old, or a clock is wrong, so private pools take no attempts for now.",
                ADVICE,
                "Then confirm each on its pack's page in the admin, or with:",
                *(f"  confirm_pool {pack}" for pack in held),
            )
        if unsealable := list(filter(kept_open, packs)):
            self.say(
                "Drafts and reserve variants may have been served since the backup, so they will not be sealed.",
                "If none has joined a pool since, or you have retired those that did, lift that with:",
                *(f"  allow_sealing {pack}" for pack in unsealable),
            )
