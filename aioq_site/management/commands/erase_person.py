from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from aioq_site.people.erasure import erase_person, in_words


class Command(SiteCommand):
    help = "Erase an e-mail address everywhere, its account if it has one, and the names on its unsubmitted attempts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        self.say(in_words(erase_person(email, self.actor)))
