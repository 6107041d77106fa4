from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from aioq_common.commands import SiteCommand
from evaluation.attempts.history import find_attempt
from evaluation.attempts.start import gate_b_of, reproduces


class Command(SiteCommand):
    help = "Draw an attempt's paper again from its seed, and confirm the ids that were served."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", help="The attempt's id, or its report's.")

    def handle(self, *, id: str, **options: Any) -> None:
        attempt = find_attempt(id)
        if not reproduces(attempt):
            raise CommandError(f"The seed does not give the ids that were served from {attempt.epoch}.")
        self.say(*(f"{handle}  {q.bank_id}  {q.article}" for handle, q in gate_b_of(attempt).items()))
        self.say(f"Reproduced: the seed gives exactly these variants of {attempt.epoch}, in this order.")
