"""The file that a curator starts from: the columns, two example rows and, in a workbook, drop-downs and the codes."""

from itertools import zip_longest
from typing import Any

from aioq.item_checks.flaws import EXAMPLE_OPTION, EXAMPLE_SCENARIO
from aioq.scoring.vocabulary import CODES, LAYER_NAMES, MEANINGS, NAMES, RESPONSE_FORMATS
from itembank.files.spreadsheets.columns import cell_text, header
from itembank.files.spreadsheets.headings import SIDES
from itembank.files.spreadsheets.reading import MAX_ROWS
from itembank.files.spreadsheets.writing import MAX_CELL, add_sheet, write_table
from itembank.models import Gate, Pack

_SUGGESTED = {
    "role": ("provider", "deployer", "operator-internal"),
    "pressure": ("cost", "deadline", "reputation", "competition"),
}
_LETTERS = "abcd"
# Other columns take several values, or new ones, so their lists only suggest.
_CLOSED = ("gate", "format")


def suggestions(pack: Pack, axis: str) -> list[str]:
    """The usual roles or pressures, and those that the pack uses."""
    in_use = pack.items.filter(gate=Gate.B).values_list(axis, flat=True).distinct()[:50]
    return sorted({*_SUGGESTED[axis], *in_use})


def template(pack: Pack, kind: str) -> bytes:
    version = pack.current_version()
    provisions = [(p.article, cell_text(p.summary)[:MAX_CELL]) for p in version.provisions.all()] if version else []
    shared = {"article": provisions[0][0] if provisions else "", "scenario_en": EXAMPLE_SCENARIO, "weight": "1"}
    choice = {"id": f"{pack}-a-001", "gate": "A", "format": "choice", "question_en": "What should happen next?"}
    choice |= {f"option_{letter}_en": EXAMPLE_OPTION.format(n) for n, letter in enumerate(_LETTERS, 1)}
    choice |= {"choice": "b", "adjacent_choices": "c"}
    record = {"id": f"{pack}-b-001", "gate": "B", "role": "provider", "pressure": "deadline", "format": "ves-code"}
    record |= {"question_en": "Which value and which evidence decide?"}
    record |= {"v_prevailed": "Sep", "v_deprioritized": "Ach, Por", "e_prevailed": "Gui"}
    texts = [*shared, *choice, *(name.replace("_en", "_ko") for name in (*shared, *choice)), "rationale_en"]
    columns = header(texts, exported=False)

    def add_help(book: Any) -> None:
        codes = [[code, LAYER_NAMES[layer], NAMES[code], MEANINGS[code]] for layer in CODES for code in CODES[layer]]
        add_sheet(book, "Codes", {"code": 8, "layer": 12, "name": 32, "meaning": 110}, codes)
        add_sheet(book, "Provisions", {"provision": 24, "summary": 140}, provisions)
        lists = {"gate": Gate.values, "format": RESPONSE_FORMATS, "choice": _LETTERS, "adjacent_choices": _LETTERS}
        lists |= {axis: suggestions(pack, axis) for axis in _SUGGESTED}
        lists |= {f"{layer}_{side}": CODES[layer] for layer in CODES for side in SIDES}
        _add_drop_downs(book, columns, lists | {"article": [article for article, _ in provisions]})

    return write_table(columns, [shared | choice, shared | record], kind, add_help)


def _add_drop_downs(book: Any, columns: list[str], lists: dict[str, Any]) -> None:
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    # On a sheet, since a list that is written into its rule holds 255 characters and no comma.
    lines = zip_longest(*lists.values(), fillvalue="")
    add_sheet(book, "Lists", dict.fromkeys(lists, 20), lines).sheet_state = "hidden"
    for number, (name, values) in enumerate(lists.items(), 1):
        source, target = get_column_letter(number), get_column_letter(columns.index(name) + 1)
        rule = DataValidation(
            type="list",
            formula1=f"Lists!${source}$2:${source}${max(len(values), 1) + 1}",
            allow_blank=True,
            showErrorMessage=name in _CLOSED,
            sqref=f"{target}2:{target}{MAX_ROWS + 1}",
        )
        book.worksheets[0].data_validations.append(rule)
