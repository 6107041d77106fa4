"""Which variants repeat another scenario, and so may not be in a private pool.

A variant may not repeat a Gate A, starter or retired scenario, which are public, nor an active one, which will be.
"""

from collections.abc import Iterator
from typing import NamedTuple

import orjson
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from aioq.item_checks.flaws import EXAMPLE_SCENARIO
from aioq.item_checks.similarity import Match, ScenarioIndex, Words, words
from itembank import starter
from itembank.models import BankItem, Gate, Status

GATE_A, STARTER = "Gate A item", "starter item"
RETIRED, ACTIVE, UNPUBLISHED = "retired variant", "active variant", "unpublished variant"
PUBLISHED: dict[str, str] = {Status.RETIRED: RETIRED, Status.ACTIVE: ACTIVE}


class Known(NamedTuple):
    bank_id: str
    kind: str


class Stored(NamedTuple):
    bank_id: str
    pack: str
    gate: str
    status: str
    from_starter: bool
    scenario_json: str

    @property
    def known(self) -> Known:
        return Known(self.bank_id, GATE_A if self.gate == Gate.A else PUBLISHED.get(self.status, UNPUBLISHED))

    def words(self) -> list[Words]:
        return scenario_words(orjson.loads(self.scenario_json))


def scenario_words(scenario: dict[str, str]) -> list[Words]:
    return [words(text) for text in scenario.values()]


def comparable_items(pack_id: str) -> QuerySet[BankItem]:
    """The pack's items, and those that any pack has published."""
    return BankItem.objects.filter(Q(pack=pack_id) | Q(status__in=list(PUBLISHED))).order_by("pk")


def stored_rows(items: QuerySet[BankItem]) -> Iterator[Stored]:
    rows = items.annotate(scenario_json=Cast("scenario", TextField())).values_list(*Stored._fields)
    return map(Stored._make, rows.iterator())


def starter_index() -> ScenarioIndex[Known]:
    index = ScenarioIndex[Known]()
    for bank_id, scenario in starter.scenarios().items():
        index.add(Known(bank_id, STARTER), scenario_words(scenario))
    return index


def original(index: ScenarioIndex[Known], bank_id: str, scenario: list[Words]) -> Match[Known] | None:
    # An edited starter variant copies the one that ships under its id. No other item is a copy of itself.
    others = (m for m in index.matches(scenario) if m.label.bank_id != bank_id or m.label.kind == STARTER)
    return next(others, None)


def described(match: Match[Known]) -> str:
    return f"is {'' if match.same else 'nearly '}the same as that of the {match.label.kind} {match.label.bank_id}"


# By pack: a hash of the rows that were last compared, and the result. A pack's page asks on every visit.
_last_compared: dict[str, tuple[int, dict[str, str]]] = {}


def copied_variants(pack_id: str) -> dict[str, str]:
    """The pack's active and reserve variants that may not be in a private pool, each with the reason."""
    rows = list(stored_rows(comparable_items(pack_id).exclude(status=Status.DRAFT)))
    digest = hash(tuple(rows))
    if (last := _last_compared.get(pack_id)) is None or last[0] != digest:
        last = _last_compared[pack_id] = digest, dict(_compared(pack_id, rows))
    return last[1]


def _compared(pack_id: str, rows: list[Stored]) -> Iterator[tuple[str, str]]:
    index = starter_index()
    index.add(Known("in the template", "example"), [words(EXAMPLE_SCENARIO)])
    for row in rows:
        if row.known.kind != UNPUBLISHED:
            index.add(row.known, row.words())
    own = [
        row for row in rows if row.pack == pack_id and row.known.kind in (ACTIVE, UNPUBLISHED) and not row.from_starter
    ]
    # Of two active twins both go, since the first to retire gives the other away. Of two in reserve the older stays.
    for row in sorted(own, key=lambda row: row.status != Status.ACTIVE):
        if match := original(index, row.bank_id, scenario := row.words()):
            yield row.bank_id, f"Its scenario {described(match)}."
        elif row.status == Status.APPROVED:
            index.add(row.known, scenario)
