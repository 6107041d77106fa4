"""The checks at every door through which an item comes in: a JSON file, a spreadsheet or a form."""

from collections.abc import Mapping

import orjson

from aioq.errors import Problem
from aioq.item_checks.flaws import Duplicates, flaws
from aioq.item_checks.similarity import ScenarioIndex, Words
from itembank import starter
from itembank.copies import (
    ACTIVE,
    GATE_A,
    PUBLISHED,
    RETIRED,
    UNPUBLISHED,
    Known,
    comparable_items,
    described,
    original,
    scenario_words,
    starter_index,
    stored_rows,
)
from itembank.files.storing import differences
from itembank.models import BankItem, Gate, Status


class ItemScreen:
    """Checks the items of one import or form against those stored, and each other. Hold the pack's lock.

    `incoming` has their scenarios by id, since one that is about to be overwritten counts for nothing.
    """

    def __init__(self, pack_id: str, incoming: Mapping[str, object]) -> None:
        self._index, self._active = starter_index(), ScenarioIndex[Known]()
        self._gate_a = Duplicates()
        self._statuses: dict[str, str] = {}
        # What was wrong with items that came from an export.
        self.tolerated: list[str] = []
        for row in stored_rows(comparable_items(pack_id)):
            self._statuses[row.bank_id], scenario = row.status, orjson.loads(row.scenario_json)
            if row.status in PUBLISHED or incoming.get(row.bank_id, scenario) == scenario:
                self._add(row.known, texts := scenario_words(scenario))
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
            self._add(Known(item.bank_id, RETIRED), scenario_words(item.scenario))
        status = self._statuses.get(item.bank_id)
        if status in PUBLISHED or not (found := self._problems(item)):
            return []
        if status:
            tolerated = not differences(BankItem.objects.get(bank_id=item.bank_id), item)
        else:
            tolerated = exported and (item.gate == Gate.A or bool(item.salt))
        if tolerated:
            self.tolerated.append(f"{item} cannot be published as it is: {found[0]}")
        return [] if tolerated else found

    def _problems(self, item: BankItem) -> list[Problem]:
        document, scenario = item.document(), scenario_words(item.scenario)
        found, fields = list(flaws(document)), [f"scenario.{language}" for language in item.scenario]
        shipped = item.from_starter and item.bank_id in starter.scenarios()
        if item.gate == Gate.A:
            found += self._gate_a.problems(document)
            if match := original(self._active, item.bank_id, scenario):
                found.append(Problem(fields[match.text], f"{described(match)}, which a public item would give away"))
        elif not shipped and (match := original(self._index, item.bank_id, scenario)):
            found.append(Problem(fields[match.text], f"{described(match)}; write a new one"))
        self._add(Known(item.bank_id, GATE_A if item.gate == Gate.A else UNPUBLISHED), scenario)
        return found
