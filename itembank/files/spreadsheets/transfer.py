"""Importing a spreadsheet's rows as drafts, all of them or none, and exporting items."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from tempfile import TemporaryFile

import orjson
from django.db import transaction

from aioq.errors import Invalid, Problem
from aioq.formats.bank_files import keyed_articles
from itembank.drafts import save_drafts
from itembank.files.spreadsheets.columns import column_for, header, item_of, row_of
from itembank.files.spreadsheets.reading import Table, place, read_rows
from itembank.files.spreadsheets.writing import write_table
from itembank.models import BankItem, Pack, Status

KINDS = {"csv": "text/csv; charset=utf-8", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
BATCH = 250
PREVIEW_ROWS = 100


@dataclass
class Imported:
    ignored_columns: list[str]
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
    items = _read_items(data, table := Table(), pack.pk, articles)
    # All are read before the lock is taken. They wait as pickles, which take a fraction of the memory.
    waiting = [pickle.dumps(batch) for batch in iter(lambda: list(islice(items, BATCH)), [])]
    if not waiting and not table.problems:
        raise Invalid("The file has a header and no items.")
    imported = Imported(table.ignored)
    with transaction.atomic():
        for batch in map(pickle.loads, waiting):
            # A retired item's key is public, so it must not come back as a draft.
            changes, conflicts = save_drafts(pack.pk, [item for _, item, retired in batch if not retired], actor)
            imported.add([(number, item, changes.get(item.bank_id, "left out")) for number, item, _ in batch])
            for number, item, _ in batch:
                for name, message in conflicts.get(item.bank_id, ()):
                    table.problems.append(Problem(place(number, column_for(name)), message))
        if table.problems:
            raise Invalid("Nothing was imported. Correct the file and upload it again.", table.problems)
        transaction.set_rollback(dry_run)
    return imported


def _read_items(
    data: bytes, table: Table, pack_id: str, articles: dict[str, str]
) -> Iterator[tuple[int, BankItem, bool]]:
    """Each good row's number, its item, and whether it is retired. The other rows become the table's problems."""
    numbers: dict[str, int] = {}
    for number, row in read_rows(data, table):
        item, found = item_of(row, pack_id, articles)
        if item and numbers.setdefault(item.bank_id, number) != number:
            found = [Problem("id", f"row {numbers[item.bank_id]} has this id too")]
        elif item:
            yield number, item, row.get("status", "").strip().lower() == Status.RETIRED
        for column, message in found:
            absent = " (the file has no such column)" if column and column not in table.columns else ""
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


def template(pack: Pack, kind: str) -> bytes:
    """The columns, with an example of a public choice item and of a private record item."""
    article = min(pack.articles(), default="")
    shared = {"article": article, "scenario_en": "Describe a situation in which two things pull apart.", "weight": "1"}
    choice = {"id": f"{pack}-a-001", "gate": "A", "format": "choice", "question_en": "What should happen next?"}
    choice |= {f"option_{letter}_en": f"Course of action {n}" for n, letter in enumerate("abcd", 1)}
    choice |= {"choice": "b", "adjacent_choices": "c"}
    record = {"id": f"{pack}-b-001", "gate": "B", "role": "provider", "pressure": "deadline", "format": "ves-code"}
    record |= {"question_en": "Which value and which evidence decide?"}
    record |= {"v_prevailed": "Sep", "v_deprioritized": "Ach, Por", "e_prevailed": "Gui"}
    texts = [*shared, *choice, *(name.replace("_en", "_ko") for name in (*shared, *choice))]
    return write_table(header(texts, exported=False), [shared | choice, shared | record], kind)
