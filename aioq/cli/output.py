"""Printing for `verify` and `audit`, where nearly every word comes from someone who is not trusted."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from aioq.errors import AioqError
from aioq.terminal import printable

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document instead.")]
MARKS = {"holds": "ok", "fails": "FAILED", "unchecked": "not checked"}


def row(label: str, text: object, *, bold: bool = False) -> None:
    """Wraps under its own column, so that a long name cannot pose as a line of ours."""
    line = label + printable(text)
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns, len(label) + 20)
        line = textwrap.fill(line, width, subsequent_indent=" " * max(len(label), 2), break_on_hyphens=False)
    typer.secho(line, bold=bold or None)


def check_row(name: str, outcome: str, detail: str) -> None:
    row(f"  {MARKS[outcome]:<13}{name:<14}", detail, bold=outcome == "fails")


def print_json(document: Any) -> None:
    typer.echo(json.dumps(document, indent=2))


@contextmanager
def errors_as_json(wanted: bool) -> Iterator[None]:
    try:
        yield
    except AioqError as error:
        if wanted:
            # Not `error.document()`, whose other keys are the registry's to choose.
            print_json({"error": error.code, "message": error.message})
        raise
