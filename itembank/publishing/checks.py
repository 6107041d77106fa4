"""The checks on the items that a publication would hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aioq.errors import Problem
from aioq.item_checks.findings import Survey
from aioq.item_checks.flaws import Duplicates, flaws
from itembank.models import BankItem, Gate, Status


@dataclass
class Checks:
    # By the name of each set that has items.
    surveys: dict[str, Survey]
    # Variants that repeat another scenario, and so leave their pool or stay out of it.
    copies: list[Problem]
    # Flaws of items that are in use. They cannot be edited, so they block nothing.
    in_use: list[Problem]

    @property
    def shortcut_pays(self) -> bool:
        return any(shortcut.pays for survey in self.surveys.values() for shortcut in survey.shortcuts)

    def warnings(self) -> Iterator[str]:
        yield from (f"{bank_id} is left out. {why}" for bank_id, why in self.copies)
        yield from map(str, self.in_use)
        yield from (f"{name}: {text}" for name, survey in self.surveys.items() for text in survey.warnings())


def item_flaws(items: Sequence[BankItem]) -> tuple[list[Problem], list[Problem]]:
    """The flaws of the items that are not in use yet, and of those that are."""
    joining: list[Problem] = []
    in_use: list[Problem] = []
    gate_a = Duplicates()
    for item in sorted(items, key=lambda item: item.status != Status.ACTIVE):
        document = item.document()
        found = [f"{flaw.field} {flaw.message}." for flaw in flaws(document)]
        if item.gate == Gate.A and (twin := gate_a.earlier(document)):
            found.append(f"It repeats {twin}. Keep one of the two in the Gate A set.")
        (in_use if item.status == Status.ACTIVE else joining).extend(Problem(item.bank_id, why) for why in found)
    return joining, in_use
