from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from aioq_common.commands import SiteCommand
from aioq_common.location import has_secret_key
from aioq_site.people.erasure import erase_person, in_words


class Command(SiteCommand):
    help = "Erase an e-mail address everywhere, its account if it has one, and the names on its unsubmitted attempts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        # With another key it would end everybody's sessions, which it could not read, and lift the person's block.
        if not has_secret_key():
            raise CommandError(
                "The site's secret key was not found, so nothing was erased. Run this from the folder where `serve` "
                "runs, or set AIOQ_DATA_DIR or AIOQ_SECRET_KEY as they are there."
            )
        self.say(in_words(erase_person(email, self.actor)))
