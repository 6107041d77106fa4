"""Importing a spreadsheet's rows as drafts, all of them or none, and exporting items."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from tempfile import TemporaryFile
from typing import NamedTuple

import orjson
from django.db import transaction

from aioq.errors import Invalid, Problem
from aioq.formats.bank_files import keyed_articles
from aioq.item_checks.findings import Survey
from itembank.drafts import save_drafts
from itembank.files.screening import ItemScreen
from itembank.files.spreadsheets.columns import column_for, header, item_of, row_of
from itembank.files.spreadsheets.reading import Table, place, read_rows, row_number
from itembank.files.spreadsheets.workbooks import Unreadable
from itembank.files.spreadsheets.writing import write_table
from itembank.locks import lock_pack
from itembank.models import BankItem, Gate, Pack, Status

KINDS = {"csv": "text/csv; charset=utf-8", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
BATCH = 250
PREVIEW_ROWS = 100


class Read(NamedTuple):
    number: int
    item: BankItem
    # What an export said of it.
    status: str


@dataclass
class Imported:
    ignored_columns: list[str]
    code_page: str
    warnings: list[str] = field(default_factory=list)
    # How many rows were "added", "updated", "unchanged" or "left out".
    counts: Counter[str] = field(default_factory=Counter)
    # The first rows, with the unchanged last: each one's number, its item, and what became of it.
    rows: list[tuple[int, BankItem, str]] = field(default_factory=list)

    def add(self, rows: list[tuple[int, BankItem, str]]) -> None:
        self.counts.update(change for *_, change in rows)
        self.rows = sorted(self.rows + rows, key=lambda row: row[2] == "unchanged")[:PREVIEW_ROWS]


def import_spreadsheet(data: bytes, pack: Pack, actor: str, *, dry_run: bool = False) -> Imported:
    if not (articles := keyed_articles(pack.articles())):
        raise Invalid(f"{pack} has no provisions yet. Add a version first.")
    rows = _read_items(data, table := Table(), pack.pk, articles)
    # All are read before the lock is taken. They wait as pickles, which take a fraction of the memory.
    waiting, gate_a = [], []
    scenarios: dict[str, object] = {}
    while batch := list(islice(rows, BATCH)):
        waiting.append(pickle.dumps(batch))
        gate_a += [row for row in batch if row.item.gate == Gate.A]
        scenarios |= {row.item.bank_id: row.item.scenario for row in batch}
    if not waiting and not table.problems:
        raise Invalid("The file has a header and no items.")
    imported, surveys = Imported(table.ignored, table.code_page), {gate: Survey() for gate in Gate.values}

    def refuse(row: Read, problems: Iterable[Problem]) -> None:
        table.problems += [
            Problem(place(row.number, column_for(name, row.item.options)), why) for name, why in problems
        ]

    def check(rows: Iterable[Read]) -> None:
        for row in (row for row in rows if row.status != Status.RETIRED):
            refuse(row, screen.problems(row.item, exported=bool(row.status)))
            surveys[row.item.gate].add(row.item.document())

    with transaction.atomic():
        screen = ItemScreen(lock_pack(pack.pk).pk, scenarios)
        check(gate_a)
        for batch in map(pickle.loads, waiting):
            check(row for row in batch if row.item.gate == Gate.B)
            # A retired item's key is public, so it must not come back as a draft.
            changes, conflicts = save_drafts(pack.pk, [r.item for r in batch if r.status != Status.RETIRED], actor)
            imported.add([(number, item, changes.get(item.bank_id, "left out")) for number, item, _ in batch])
            for row in batch:
                refuse(row, conflicts.get(row.item.bank_id, ()))
        if table.problems:
            by_row = sorted(table.problems, key=lambda problem: row_number(problem.field))
            raise Invalid("Nothing was imported. Correct the file and upload it again.", by_row)
        transaction.set_rollback(dry_run)
    imported.warnings = [f"Gate {gate}: {text}" for gate, survey in surveys.items() for text in survey.warnings()]
    imported.warnings += screen.tolerated
    return imported


def _read_items(data: bytes, table: Table, pack_id: str, articles: dict[str, str]) -> Iterator[Read]:
    """The good rows. The others become the table's problems."""
    numbers: dict[str, int] = {}
    for number, row in read_rows(data, table):
        item, found = item_of(row, pack_id, articles)
        bank_id = item.bank_id if item else row.get("id", "").strip()
        if bank_id and numbers.setdefault(bank_id, number) != number:
            found.append(Problem("id", f"row {numbers[bank_id]} has this id too"))
        elif item and not any(isinstance(cell, Unreadable) for cell in row.values()):
            yield Read(number, item, row.get("status", "").strip().lower())
        for column, message in found:
            absent = " (the file has no such column)" if column and column not in table.columns else ""
            # An unreadable cell is named already.
            if not isinstance(row.get(column), Unreadable):
                table.problems.append(Problem(place(number, column), message + absent))


def export_spreadsheet(items: Iterable[BankItem], kind: str) -> bytes:
    """The file holds keys and salts."""
    columns = {"scenario_en", "question_en"}
    # The header depends on every row, so the rows wait in a file that has no name.
    with TemporaryFile() as waiting:
        for item in items:
            row = {column: cell for column, cell in row_of(item).items() if cell}
            columns.update(row)
            waiting.write(orjson.dumps(row) + b"\n")
        waiting.seek(0)
        return write_table(header(columns, exported=True), map(orjson.loads, waiting), kind)
