"""Reading CSV and XLSX files, as people save them, into rows of text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from aioq.errors import Invalid, Problem, TooLarge
from aioq.formats.csv_cells import unguarded
from itembank.files.spreadsheets.columns import Row
from itembank.files.spreadsheets.headings import CODE_COLUMNS, column_of, columns_of, heading_words
from itembank.files.spreadsheets.workbooks import MAX_COLUMNS, MAX_UNPACKED, TOO_WIDE, Unreadable, read_sheets

MAX_ROWS = 20_000
# How far down the header may be.
HEADER_WITHIN = 50
# Programs save empty, formatted cells this far down.
SHEET_HEIGHT = 1 << 20
# Excel's plain CSV is in the code page of the computer that saved it.
ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]

TOO_LONG = f"The file is too long: it may hold {MAX_ROWS:,} items. Split it."
NO_HEADER = "Found no header row with the columns id and scenario_en. The template shows them all."
_SEPARATORS = ",;\t|"
# A misspelling of one of these would change an item's key without an error.
_OPTIONAL = (*CODE_COLUMNS, "adjacent_choices", "weight", "gate", "salt", "scenario_en", "question_en", "option_a_en")

Rows = Iterator[tuple[int, Row]]


@dataclass
class Table:
    """What reading a file finds beside its rows."""

    columns: list[str | None] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # The code page of a CSV file that is not Unicode.
    code_page: str = ""
    problems: list[Problem] = field(default_factory=list)


def place(number: int, column: str) -> str:
    return f"Row {number}, column {column}" if column else f"Row {number}"


def row_number(where: str) -> int:
    """Of a `place`."""
    return int(where.split()[1].rstrip(","))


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
    columns = columns_of(headings[:MAX_COLUMNS])
    for index, (heading, column) in enumerate(zip(headings, columns, strict=False)):
        if column and column in columns[:index]:
            table.problems.append(Problem(place(number, column), "the header has this column twice"))
        elif not column_of(heading) and (near := get_close_matches(heading_words(heading[:100]), _OPTIONAL, 1, 0.8)):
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
        table.problems += [
            Problem(place(number, name), why) for name, why in row.items() if isinstance(why, Unreadable)
        ]
        if filled.keys() - named:
            why = "has a cell under no heading. Name that column or, in a CSV file, quote texts that hold the separator"
            table.problems.append(Problem(place(number, ""), why))
        elif row and cells != headings:
            yield number, {name: unguarded(cell) for name, cell in row.items()}


def _csv_rows(data: bytes, table: Table) -> Rows:
    if max(data.count(separator.encode()) for separator in _SEPARATORS) > MAX_ROWS * MAX_COLUMNS:
        raise TooLarge(TOO_LONG)

    if (decoded := from_bytes(data, cp_isolation=ENCODINGS).best()) is None:
        raise Invalid("The file is not text in an encoding that is read here. Save it as “CSV UTF-8” or as XLSX.")
    table.code_page = "" if decoded.encoding.startswith("utf") else decoded.encoding

    def lines(separator: str, strict: bool = False) -> Any:
        text = io.TextIOWrapper(io.BytesIO(decoded.output()), "utf-8-sig", newline="")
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
    except csv.Error as error:
        why = f"{error}. A quoted cell must end at its closing quote, and a quote inside it is written twice"
        raise Invalid("The file is not valid CSV.", [Problem(f"Line {reader.line_num}", why)]) from error
    raise Invalid(NO_HEADER)


def _workbook_rows(data: bytes, table: Table) -> Rows:
    try:
        sheets = {title: lines for title, lines in read_sheets(data).items() if _has_header(lines())}
        if len(sheets) == 1:
            yield from _rows(sheets.popitem()[1](), table)
            return
    except TooLarge:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise Invalid("The file is not an XLSX workbook, or it is damaged.") from error
    raise Invalid(f"Several sheets hold items ({', '.join(sheets)}). Keep one in each file." if sheets else NO_HEADER)
