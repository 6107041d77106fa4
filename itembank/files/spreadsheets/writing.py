"""Writing rows as a CSV or XLSX file in which no cell runs as a formula."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

from aioq.errors import TooLarge
from aioq.formats.csv_cells import guarded
from itembank.files.spreadsheets.columns import Row

MAX_CELL = 32_767
_LONG_TEXTS = ("scenario", "question", "option", "rationale", "source")


def write_table(
    header: list[str], rows: Iterable[Row], kind: str, extend: Callable[[Any], None] | None = None
) -> bytes:
    """`extend` may add to a workbook before it is saved."""
    lines = ([guarded(row.get(column, "")) for column in header] for row in rows)
    if kind == "xlsx":
        return _workbook(header, lines, extend)
    # Excel needs the byte-order mark to read UTF-8.
    with io.TextIOWrapper(output := io.BytesIO(), "utf-8-sig", newline="", write_through=True) as text:
        # All quoted, so that a program which splits at semicolons finds no cell of its own inside a text.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(chain([header], lines))
        return output.getvalue()


def _workbook(header: list[str], lines: Iterable[list[str]], extend: Callable[[Any], None] | None) -> bytes:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    try:
        add_sheet(book, "Items", {name: 50 if name.startswith(_LONG_TEXTS) else 18 for name in header}, lines)
        if extend:
            extend(book)
    finally:
        # Only saving removes the temporary file in which openpyxl collects the rows, keys and all.
        book.save(output := io.BytesIO())
    return output.getvalue()


def add_sheet(book: Any, title: str, widths: dict[str, int], lines: Iterable[Sequence[str]]) -> Any:
    """`widths` is by heading."""
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    sheet = book.create_sheet(title)
    sheet.freeze_panes = "B2"
    for number, width in enumerate(widths.values(), 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        # As Text, or Excel would turn a typed 1/2 into a date.
        column.width, column.number_format = width, "@"

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for line in chain([list(widths)], lines):
        if max(map(len, line)) > MAX_CELL:
            raise TooLarge(f"{line[0]} is too long for a workbook's cells. Export CSV or JSON instead.")
        sheet.append([text_cell(text) if text else None for text in line])
    return sheet
