"""The cells of an XLSX workbook, as the texts that a spreadsheet program shows."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from aioq.errors import TooLarge

MAX_COLUMNS = 256
MAX_UNPACKED = 96 * 1024 * 1024
MAX_COMPRESSION = 200
# Programs save empty, formatted cells this far across.
SHEET_WIDTH = 1024
TOO_WIDE = f"A sheet may have {MAX_COLUMNS} columns. Delete those that are not used."

_PLAIN_NUMBER = re.compile(r"General|@|[0#.,]+")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")

Lines = Iterator[list[str]]


class Unreadable(str):
    """Stands for a cell whose text is lost, and says why."""


def read_sheets(data: bytes) -> dict[str, Callable[[], Lines]]:
    """By each sheet's title, a function that reads its lines from the top."""
    _refuse_bomb(data)
    results = cache(lambda: _sheets(data, calculated=True))

    def lines(sheet: Any) -> Lines:
        return _with_merged_cells(_sheet_lines(sheet, results), _merged_rows(sheet))

    return {title: partial(lines, sheet) for title, sheet in _sheets(data, calculated=False).items()}


def _merged_rows(sheet: Any) -> dict[int, dict[int, int]]:
    """By the first row of each merged range: its first column's index, and its last row."""
    from openpyxl.utils import column_index_from_string

    # openpyxl lists the ranges only if it loads a whole sheet into memory, where one huge range would fill it.
    with sheet._get_source() as xml:
        found = _MERGED.finditer(xml.read())
    ranges: dict[int, dict[int, int]] = defaultdict(dict)
    for column, first, last in (match.groups() for match in found):
        if (index := column_index_from_string(column.decode()) - 1) < MAX_COLUMNS:
            ranges[int(first)][index] = int(last)
    return ranges


def _with_merged_cells(lines: Iterable[list[str]], ranges: dict[int, dict[int, int]]) -> Lines:
    """A cell that is merged over several rows counts for each of them, though only the first holds its value."""
    reaching: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(lines, 1):
        # A row with nothing of its own is the lower part of the one above.
        if reaching and any(cell.strip() for index, cell in enumerate(cells) if index not in reaching):
            cells += [""] * (max(reaching) + 1 - len(cells))
            for index, (_, text) in reaching.items():
                cells[index] = text
        reaching |= {index: (last, cells[index]) for index, last in ranges.get(number, {}).items() if cells[index:]}
        reaching = {index: merged for index, merged in reaching.items() if merged[0] > number}
        yield cells


def _sheets(data: bytes, *, calculated: bool) -> dict[str, Any]:
    from openpyxl import load_workbook

    sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=calculated, keep_links=False).worksheets
    for sheet in sheets:
        # The size that a sheet declares is often wrong.
        sheet.reset_dimensions()
    return {sheet.title: sheet for sheet in sheets}


def _refuse_bomb(data: bytes) -> None:
    # zipfile never unpacks more than a member's declared size.
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    size = sum(part.file_size for part in parts)
    if len(parts) > 1000 or size > min(MAX_UNPACKED, max(MAX_COMPRESSION * len(data), 1 << 20)):
        raise TooLarge(f"The workbook unpacks to too much ({size >> 20} MiB). Split it, or save it as CSV.")


def _sheet_lines(sheet: Any, results: Callable[[], dict[str, Any]]) -> Lines:
    """Results are read beside the formulas, since on their own one that was never saved looks like an empty cell."""
    calculated = None
    for number, cells in enumerate(sheet.iter_rows()):
        if len(cells) > SHEET_WIDTH:
            raise TooLarge(TOO_WIDE)
        if any(cell.data_type == "f" for cell in cells):
            calculated = calculated or enumerate(results()[sheet.title].iter_rows())
            saved = next(row for index, row in calculated if index == number)
            # A formula that gave an empty text has no value, but has the type of one.
            cells = [c if r.value is None and r.data_type == "n" else r for c, r in zip(cells, saved, strict=True)]
        yield list(map(_cell_text, cells))


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type == "f":
        return Unreadable("holds a formula with no saved result; type the text, with ' in front if it begins with =")
    if cell.data_type == "e":
        return Unreadable(f"holds the spreadsheet error {cell.value}")
    if cell.data_type == "b":
        return str(cell.value).upper()
    if isinstance(cell.value, str):
        return cell.value
    if cell.data_type == "n" and _PLAIN_NUMBER.fullmatch(cell.number_format):
        return str(cell.value).removesuffix(".0")
    return Unreadable("was turned into a date, a percentage or an amount; format the cell as Text and type it again")
