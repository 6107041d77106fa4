"""Keeping public text out of private pools: at every door, and again when variants are chosen for a pool.

A variant may not repeat a Gate A, starter or retired scenario, which are public, nor an active one, which will be.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from aioq.errors import Problem
from aioq.formats.canonical import sha256_hex
from aioq.item_checks.flaws import Duplicates, flaws
from aioq.item_checks.similarity import Match, ScenarioIndex, Words, words
from itembank import starter
from itembank.files.storing import differences
from itembank.models import BankItem, Gate, Status

GATE_A, STARTER = "Gate A item", "starter item"
RETIRED, ACTIVE, UNPUBLISHED = "retired variant", "active variant", "unpublished variant"
_PUBLISHED: dict[str, str] = {Status.RETIRED: RETIRED, Status.ACTIVE: ACTIVE}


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
        return Known(self.bank_id, GATE_A if self.gate == Gate.A else _PUBLISHED.get(self.status, UNPUBLISHED))

    def words(self) -> list[Words]:
        return _words(orjson.loads(self.scenario_json))


def _words(scenario: dict[str, str]) -> list[Words]:
    return [words(text) for text in scenario.values()]


def _stored(pack_id: str) -> QuerySet[BankItem]:
    """The pack's items, and those that any pack has published."""
    return BankItem.objects.filter(Q(pack=pack_id) | Q(status__in=list(_PUBLISHED))).order_by("pk")


def _rows(items: QuerySet[BankItem]) -> Iterator[Stored]:
    rows = items.annotate(scenario_json=Cast("scenario", TextField())).values_list(*Stored._fields)
    return map(Stored._make, rows.iterator())


def _starter_index() -> ScenarioIndex[Known]:
    index = ScenarioIndex[Known]()
    for bank_id, scenario in starter.scenarios().items():
        index.add(Known(bank_id, STARTER), _words(scenario))
    return index


def _original(index: ScenarioIndex[Known], bank_id: str, scenario: list[Words]) -> Match[Known] | None:
    # An edited starter variant copies the one that ships under its id. No other item is a copy of itself.
    others = (m for m in index.matches(scenario) if m.label.bank_id != bank_id or m.label.kind == STARTER)
    return next(others, None)


def _described(match: Match[Known]) -> str:
    return f"is {'' if match.same else 'nearly '}the same as that of the {match.label.kind} {match.label.bank_id}"


class ItemScreen:
    """Checks the items of one import or form against those stored, and each other. Hold the pack's lock.

    `incoming` has their scenarios by id, since one that is about to be overwritten counts for nothing.
    """

    def __init__(self, pack_id: str, incoming: Mapping[str, object]) -> None:
        self._index, self._active = _starter_index(), ScenarioIndex[Known]()
        self._gate_a = Duplicates()
        self._statuses: dict[str, str] = {}
        # What was wrong with items that came from an export.
        self.tolerated: list[str] = []
        for row in _rows(_stored(pack_id)):
            self._statuses[row.bank_id], scenario = row.status, orjson.loads(row.scenario_json)
            if row.status in _PUBLISHED or incoming.get(row.bank_id, scenario) == scenario:
                self._add(row.known, texts := _words(scenario))
                if row.known.kind == ACTIVE and not row.from_starter:
                    self._active.add(row.known, texts)

    def _add(self, known: Known, scenario: list[Words]) -> None:
        # Unpublished variants may be alike while they are being written. Only one of them will join a pool.
        self._index.add(known, scenario, near=known.kind != UNPUBLISHED)

    def start_set(self) -> None:
        """Another version's Gate A set may repeat an item under a new id, to correct it."""
        self._gate_a = Duplicates()

    def problems(self, item: BankItem, *, exported: bool = False, retired: bool = False) -> list[Problem]:
        """Why an item may not be saved. Give Gate A items first, since variants are checked against them.

        An export is taken whole, here or in a new deployment. Publishing then keeps its bad items out.
        """
        if retired:
            self._statuses[item.bank_id] = Status.RETIRED
            self._add(Known(item.bank_id, RETIRED), _words(item.scenario))
        status = self._statuses.get(item.bank_id)
        if status in _PUBLISHED or not (found := self._problems(item)):
            return []
        if status:
            tolerated = not differences(BankItem.objects.get(bank_id=item.bank_id), item)
        else:
            tolerated = exported and (item.gate == Gate.A or bool(item.salt))
        if tolerated:
            self.tolerated.append(f"{item} cannot be published as it is: {found[0]}")
        return [] if tolerated else found

    def _problems(self, item: BankItem) -> list[Problem]:
        document, scenario = item.document(), _words(item.scenario)
        found, fields = list(flaws(document)), [f"scenario.{language}" for language in item.scenario]
        shipped = item.from_starter and item.bank_id in starter.scenarios()
        if item.gate == Gate.A:
            if twin := self._gate_a.earlier(document):
                found.append(Problem(fields[0], f"is the same as that of {twin}, and so are the question and options"))
            if match := _original(self._active, item.bank_id, scenario):
                found.append(Problem(fields[match.text], f"{_described(match)}, which a public item would give away"))
        elif not shipped and (match := _original(self._index, item.bank_id, scenario)):
            found.append(Problem(fields[match.text], f"{_described(match)}; write a new one"))
        self._add(Known(item.bank_id, GATE_A if item.gate == Gate.A else UNPUBLISHED), scenario)
        return found


# By pack: a digest of the rows that were last compared, and the result. A pack's page asks on every visit.
_last_compared: dict[str, tuple[str, dict[str, str]]] = {}


def copied_variants(pack_id: str) -> dict[str, str]:
    """The pack's active and reserve variants that may not be in a private pool, each with the reason."""
    rows = list(_rows(_stored(pack_id).exclude(status=Status.DRAFT)))
    digest = sha256_hex("".join(sha256_hex(orjson.dumps(tuple(row))) for row in rows).encode())
    if (last := _last_compared.get(pack_id)) is None or last[0] != digest:
        last = _last_compared[pack_id] = digest, dict(_compared(pack_id, rows))
    return last[1]


def _compared(pack_id: str, rows: list[Stored]) -> Iterator[tuple[str, str]]:
    index = _starter_index()
    for row in rows:
        if row.known.kind != UNPUBLISHED:
            index.add(row.known, row.words())
    own = [
        row for row in rows if row.pack == pack_id and row.known.kind in (ACTIVE, UNPUBLISHED) and not row.from_starter
    ]
    # Of two active twins both go, since the first to retire gives the other away. Of two in reserve the older stays.
    for row in sorted(own, key=lambda row: row.status != Status.ACTIVE):
        if match := _original(index, row.bank_id, scenario := row.words()):
            yield row.bank_id, f"Its scenario {_described(match)}."
        elif row.status == Status.APPROVED:
            index.add(row.known, scenario)
