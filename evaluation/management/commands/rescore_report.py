from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from aioq.formats.jsonfile import read_json
from aioq_common import events
from aioq_common.commands import SiteCommand
from evaluation.attempts.history import find_attempt
from evaluation.attempts.rescoring import MAX_FILE_MIB, rescore


class Command(SiteCommand):
    help = "Score a report's or a study's whole paper again from the operator's file, which is not kept."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", help="The record's id, or its attempt's.")
        parser.add_argument("file", type=Path, help="The body that was submitted: submission.json in a run folder.")

    def handle(self, *, id: str, file: Path, **options: Any) -> None:
        attempt = find_attempt(id)
        found = rescore(attempt, read_json(file, MAX_FILE_MIB), may_see_keys=True)
        events.record(self.actor, "score again", [str(attempt)], " ".join(found.findings()))
        self.say("Signed      Again")
        self.say(*(f"{figure.signed:<12.4f}{figure.again:<12.4f}{figure.name}" for figure in found.figures))
        self.say(*(f"{item.stored:<12}{item.again:<12}{item.served_id}" for item in found.changed_items))
        if not found.holds:
            raise CommandError(" ".join(found.findings()))
        self.say(*found.findings())
