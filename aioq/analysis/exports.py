"""A run as CSV and JSON, and the saving of what `aioq show` writes."""

import csv
import io
import json
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from aioq.analysis.answers import Answer
from aioq.analysis.html_page import PAGE_START
from aioq.analysis.overview import Overview
from aioq.errors import Invalid, refusing_os_errors
from aioq.formats.csv_cells import guarded_throughout
from aioq.private_files import write_private_file

_COLUMNS = list(Answer.__annotations__)
# Without the byte-order mark, Excel garbles text that is not ASCII.
# The notice is a column, since a line above the header would break every reader.
_CSV_START = f"\ufeff{','.join(_COLUMNS)},notice\r\n"


def document(overview: Overview) -> dict[str, Any]:
    run = overview.run
    about = {"notice": overview.notice, "runFolder": str(run.path), "kind": run.kind, "finished": run.finished}
    return about | {"usage": overview.usage, "items": overview.answers}


def csv_text(overview: Overview) -> str:
    (text := io.StringIO()).write(_CSV_START)
    writer = csv.writer(text)
    for answer in overview.answers:
        writer.writerow([*map(_cell, map(answer.get, _COLUMNS)), overview.notice])
    return text.getvalue()


def _cell(value: object) -> object:
    return guarded_throughout(json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value)


def check_targets(paths: list[Path], run: Path) -> None:
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise Invalid("--html and --csv name the same file. Give each its own.")
    for path in paths:
        with refusing_os_errors(f"Cannot write {path}"):
            if path.exists() and not path.is_file():
                raise Invalid(f"{path} is not a file. Give the name of the file to write.")
            real = Path(os.path.realpath(path))
            if real.suffix.lower() in (".json", ".jsonl", ".md") and real.is_relative_to(run.resolve()):
                raise Invalid(f"{path} could be taken for one of the run's own files. Give another name.")
            if path.exists() and not _is_replaceable(path):
                raise Invalid(f"{path} exists, and aioq show did not write it. Give another name, or delete it.")


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    return not start or start.startswith((_CSV_START.encode(), PAGE_START.encode()))


def save(path: Path, text: str) -> None:
    with refusing_os_errors(f"Cannot write {path}"):
        write_private_file(Path(os.path.realpath(path)), text.encode(errors="backslashreplace"))


def keep_redirected_output_private() -> None:
    """The shell makes the file of `--json > FILE`, and usually lets everyone read it."""
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            os.fchmod(sys.stdout.fileno(), 0o600)
