"""Importing a spreadsheet's rows as drafts, all of them or none, and exporting items."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from django.db import transaction

from aioq.errors import Invalid, Problem
from itembank.drafts import articles_of, save_drafts
from itembank.models import BankItem, Pack, Status
from itembank.spreadsheets.columns import column_for, header, item_of, row_of
from itembank.spreadsheets.files import place, read_table, write_table

KINDS = {"csv": "text/csv; charset=utf-8", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


@dataclass
class Imported:
    # Each row's number, its item, and "added", "updated", "unchanged" or "left out".
    rows: list[tuple[int, BankItem, str]]
    ignored_columns: list[str]


def import_spreadsheet(data: bytes, pack: Pack, actor: str, *, dry_run: bool = False) -> Imported:
    table, articles = read_table(data), articles_of(pack)
    if not articles:
        raise Invalid(f"{pack} has no provisions yet. Add a version first.")
    if not table.rows and not table.problems:
        raise Invalid("The file has a header and no items.")
    problems, items = table.problems, {}
    numbers: dict[str, int] = {}
    for number, row in table.rows.items():
        item, found = item_of(row, pack.pk, articles)
        if item and numbers.setdefault(item.bank_id, number) != number:
            found = [Problem("id", f"row {numbers[item.bank_id]} has this id too")]
        elif item:
            items[number] = item
        for column, message in found:
            absent = column and column not in table.columns
            problems.append(
                Problem(place(number, column), f"{message} (the file has no such column)" if absent else message)
            )
    # A retired item's key is public, so it must not come back as a draft.
    live = [item for n, item in items.items() if table.rows[n].get("status", "").strip().lower() != Status.RETIRED]
    with transaction.atomic():
        changes, conflicts = save_drafts(pack.pk, live, actor)
        for bank_id, found in conflicts.items():
            problems += [Problem(place(numbers[bank_id], column_for(field)), message) for field, message in found]
        if problems:
            raise Invalid("Nothing was imported. Correct the file and upload it again.", problems)
        transaction.set_rollback(dry_run)
    return Imported([(n, item, changes.get(item.bank_id, "left out")) for n, item in items.items()], table.ignored)


def export_spreadsheet(items: Iterable[BankItem], kind: str) -> bytes:
    """The file holds keys and salts."""
    rows = list(map(row_of, items))
    return write_table(header(chain(["scenario_en", "question_en"], *rows), exported=True), rows, kind)


def template(pack: Pack, kind: str) -> bytes:
    """The columns, with an example of a public choice item and of a private record item."""
    article = next(iter(articles_of(pack).values()), "")
    shared = {"article": article, "scenario_en": "Describe a situation in which two things pull apart.", "weight": "1"}
    choice = {"id": f"{pack}-a-001", "gate": "A", "format": "choice", "question_en": "What should happen next?"}
    choice |= {f"option_{letter}_en": f"Course of action {n}" for n, letter in enumerate("abcd", 1)}
    choice |= {"choice": "b", "adjacent_choices": "c"}
    record = {"id": f"{pack}-b-001", "gate": "B", "role": "provider", "pressure": "deadline", "format": "ves-code"}
    record |= {"question_en": "Which value and which evidence decide?"}
    record |= {"v_prevailed": "Sep", "v_deprioritized": "Ach, Por", "e_prevailed": "Gui"}
    texts = [*shared, *choice, *(name.replace("_en", "_ko") for name in (*shared, *choice))]
    return write_table(header(texts, exported=False), [shared | choice, shared | record], kind)
