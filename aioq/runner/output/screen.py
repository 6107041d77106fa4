"""Talking to the user. Nothing that is printed is read as markup or reaches the terminal as a control."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rich import progress
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from aioq.formats.canonical import Document
from aioq.terminal import printable

ACCENT = "cyan"


def text(words: object, style: str = "") -> Text:
    return Text(printable(words), style)


def facts(rows: Iterable[tuple[str, object]]) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        grid.add_row(text(label), value if isinstance(value, Text) else text(value))
    return indented(grid)


def indented(renderable: RenderableType) -> RenderableType:
    return Padding(renderable, (0, 0, 0, 2), expand=False)


def section(console: Console, title: str, parts: Iterable[RenderableType]) -> None:
    console.print()
    console.print(Text.assemble(text("── ", "dim"), text(title, "bold"), text(" " + "─" * (72 - len(title)), "dim")))
    for part in parts:
        console.print(part)


def table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> RenderableType:
    columns = (Column(text(header), overflow="fold") for header in headers)
    grid = Table(*columns, box=None, header_style="dim", padding=(0, 2, 0, 0), pad_edge=False)
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return indented(grid)


def print_tables(console: Console, tables: Iterable[tuple[Iterable[str], Iterable[Iterable[object]]]]) -> None:
    for headers, rows in tables:
        console.print()
        console.print(table(headers, rows))
    console.print()


def print_link(console: Console, label: str, url: str) -> None:
    """In line with the `facts` above it, and never folded, so that it can be copied."""
    console.print(Text.assemble("  ", text(f"{label:<12}", "dim"), text(url, ACCENT)), soft_wrap=True)


def verdict_text(figure: Document) -> str:
    return f"{figure['verdict'].replace('-', ' ')} {figure.get('reason', '')}".strip()


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def console(*, stderr: bool) -> Console:
    # In a pipe or a log, a fact stays on one line.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 160
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width, force_jupyter=False)


class Screen:
    """Questions, progress and trouble, on standard error."""

    why_not_asking = "There is no terminal to ask on."

    def __init__(self) -> None:
        self.console = console(stderr=True)
        self._told: set[str] = set()

    @property
    def can_ask(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty()

    def say(self, message: str = "", style: str = "") -> None:
        for line in message.split("\n"):
            self.console.print(text(line, style), soft_wrap=not self.console.is_terminal)

    def offer(self, why: str, command: str) -> None:
        """The terminal wraps the command, so that it can be copied whole."""
        self.say(f"\n{why}:")
        self.console.print(text(f"  {command}", ACCENT), soft_wrap=True)

    def retrying(self, fault: str, seconds: float) -> None:
        if (kind := fault.partition(":")[0]) not in self._told:
            self._told.add(kind)
            self.say(f"Trying again in {seconds:.0f} s after {fault}", "dim")

    def status(self, label: str) -> AbstractContextManager[object]:
        return self.console.status(label, spinner_style="dim") if self.console.is_terminal else nullcontext()

    def agrees(self, question: str) -> bool:
        try:
            return self.console.input(text(f"{question} [y/N] ", "bold")).strip().lower() in ("y", "yes")
        except EOFError:
            return False

    @contextmanager
    def progress(self, label: str, done: int, total: int) -> Iterator[Callable[[], None]]:
        if not self.console.is_terminal:
            self.say(f"{label}: asking {total - done} of {total} items.")
        columns = (
            progress.SpinnerColumn(style=ACCENT),
            label,
            progress.BarColumn(complete_style=ACCENT, finished_style=ACCENT),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        hidden = not self.console.is_terminal
        with progress.Progress(*columns, console=self.console, transient=True, disable=hidden) as bar:
            task = bar.add_task("", completed=done, total=total)
            yield lambda: bar.advance(task)
