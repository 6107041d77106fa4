"""Reading CSV and XLSX files, as people save them, into rows of text."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Any

from aioq.errors import Invalid, Problem, TooLarge
from itembank.files.spreadsheets.columns import CODE_COLUMNS, Row, column_of, heading_words
from itembank.files.spreadsheets.writing import unguarded

MAX_ROWS = 20_000
MAX_COLUMNS = 256
MAX_UNPACKED = 96 * 1024 * 1024
MAX_COMPRESSION = 200
# How far down the header may be.
HEADER_WITHIN = 50
# Programs save empty, formatted cells this far down and across.
SHEET_HEIGHT, SHEET_WIDTH = 1 << 20, 1024

TOO_WIDE = f"A sheet may have {MAX_COLUMNS} columns. Delete those that are not used."
TOO_LONG = f"The file is too long: it may hold {MAX_ROWS:,} items. Split it."
NO_HEADER = "Found no header row with the columns id and scenario_en. The template shows them all."
_SEPARATORS = ",;\t|"
_PLAIN_NUMBER = re.compile(r"General|@|[0#.,]+")
# A misspelling of one of these would change an item's key without an error.
_OPTIONAL = (*CODE_COLUMNS, "adjacent_choices", "weight", "gate", "salt", "scenario_en", "question_en", "option_a_en")

Rows = Iterator[tuple[int, Row]]


class Unreadable(str):
    """Stands for a workbook cell whose text is lost, and says why."""


@dataclass
class Table:
    """What reading a file finds beside its rows."""

    columns: list[str | None] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def place(number: int, column: str) -> str:
    return f"Row {number}, column {column}" if column else f"Row {number}"


def read_rows(data: bytes, table: Table) -> Rows:
    """Each row, with the number that a spreadsheet program shows. Fills `table` on the way."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Invalid("This is an old or password-protected workbook. Save it as XLSX, without a password.")
    return _workbook_rows(data, table) if data.startswith(b"PK\x03\x04") else _csv_rows(data, table)


def _is_header(cells: Sequence[str]) -> bool:
    columns = {column_of(cell) or "" for cell in cells[:MAX_COLUMNS]}
    return "id" in columns and any(column.startswith("scenario_") for column in columns)


def _has_header(lines: Iterable[Sequence[str]]) -> bool:
    return any(map(_is_header, islice(lines, HEADER_WITHIN)))


def _columns(headings: Sequence[str], number: int, table: Table) -> list[str | None]:
    if any(headings[MAX_COLUMNS:]):
        raise TooLarge(TOO_WIDE)
    columns = list(map(column_of, headings[:MAX_COLUMNS]))
    for index, (heading, column) in enumerate(zip(headings, columns, strict=False)):
        if column and column in columns[:index]:
            table.problems.append(Problem(place(number, column), "the header has this column twice"))
        elif not column and (near := get_close_matches(heading_words(heading[:100]), _OPTIONAL, 1, 0.8)):
            table.problems.append(Problem(place(number, heading), f"is not a column; is it meant to be {near[0]}?"))
        elif not column and heading.strip():
            table.ignored.append(heading.strip())
    return columns


def _rows(lines: Iterable[Sequence[str]], table: Table) -> Rows:
    numbered, size, count = enumerate(lines, 1), 0, 0
    number, headings = next(line for line in numbered if _is_header(line[1]))
    columns = table.columns = _columns(headings, number, table)
    named = {index for index, heading in enumerate(headings) if heading.strip()}
    for number, cells in numbered:
        # A workbook can name one long text in any number of cells.
        size += len(cells) + sum(map(len, cells))
        if number > SHEET_HEIGHT or size > MAX_UNPACKED:
            raise TooLarge(TOO_LONG)
        if not (filled := {index: cell for index, cell in enumerate(cells) if cell and not cell.isspace()}):
            continue
        if (count := count + 1) > MAX_ROWS:
            raise TooLarge(TOO_LONG)
        row = {column: filled[index] for index, column in enumerate(columns) if column and index in filled}
        if lost := [Problem(place(number, name), why) for name, why in row.items() if isinstance(why, Unreadable)]:
            table.problems += lost
        elif filled.keys() - named:
            why = "has a cell under no heading. Name that column or, in a CSV file, quote texts that hold the separator"
            table.problems.append(Problem(place(number, ""), why))
        elif row and cells != headings:
            yield number, {name: unguarded(cell) for name, cell in row.items()}


def _csv_rows(data: bytes, table: Table) -> Rows:
    if max(data.count(separator.encode()) for separator in _SEPARATORS) > MAX_ROWS * MAX_COLUMNS:
        raise TooLarge(TOO_LONG)

    def lines(separator: str, strict: bool = False) -> Any:
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), newline="")
        return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)

    try:
        for separator in _SEPARATORS:
            if _has_header(reader := lines(separator)):
                # Counting is far quicker than checking each row on the way to the limit.
                if sum(any(map(str.strip, cells)) for cells in reader) > MAX_ROWS:
                    raise TooLarge(TOO_LONG)
                # Strict, or a quote that is never closed would swallow the rows after it.
                yield from _rows(reader := lines(separator, strict=True), table)
                return
    except UnicodeError as error:
        raise Invalid("The file is not UTF-8 text. Save it as “CSV UTF-8” or as XLSX.") from error
    except csv.Error as error:
        why = f"{error}. A quoted cell must end at its closing quote, and a quote inside it is written twice"
        raise Invalid("The file is not valid CSV.", [Problem(f"Line {reader.line_num}", why)]) from error
    raise Invalid(NO_HEADER)


def _sheets(data: bytes, *, calculated: bool) -> dict[str, Any]:
    from openpyxl import load_workbook

    sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=calculated, keep_links=False).worksheets
    for sheet in sheets:
        # The size that a sheet declares is often wrong.
        sheet.reset_dimensions()
    return {sheet.title: sheet for sheet in sheets}


def _workbook_rows(data: bytes, table: Table) -> Rows:
    results = cache(lambda: _sheets(data, calculated=True))
    try:
        _refuse_bomb(data)
        sheets = [s for s in _sheets(data, calculated=False).values() if _has_header(_sheet_lines(s, results))]
        if len(sheets) == 1:
            yield from _rows(_sheet_lines(sheets[0], results), table)
            return
    except TooLarge:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise Invalid("The file is not an XLSX workbook, or it is damaged.") from error
    titles = ", ".join(sheet.title for sheet in sheets)
    raise Invalid(f"Several sheets hold items ({titles}). Keep one in each file." if sheets else NO_HEADER)


def _refuse_bomb(data: bytes) -> None:
    # zipfile never unpacks more than a member's declared size.
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    size = sum(part.file_size for part in parts)
    if len(parts) > 1000 or size > min(MAX_UNPACKED, max(MAX_COMPRESSION * len(data), 1 << 20)):
        raise TooLarge(f"The workbook unpacks to too much ({size >> 20} MiB). Split it, or save it as CSV.")


def _sheet_lines(sheet: Any, results: Callable[[], dict[str, Any]]) -> Iterator[list[str]]:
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
