"""What the functions return. Each prints as text, and shows as a table in a notebook."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from aioq.runner.output import study_summary
from aioq.runner.output.screen import console, table
from aioq.runner.output.study_summary import Table
from aioq.runner.saved import ItemRow
from aioq.terminal import printable


@dataclass(frozen=True, repr=False)
class _Result:
    document: dict[str, Any]
    # One row for each arm's answer to each item: `pandas.DataFrame(result.items)`.
    items: list[ItemRow]
    run_folder: Path

    def _layout(self) -> tuple[str, Iterable[Table], Iterable[str]]:
        """A title, tables and notes."""
        raise NotImplementedError

    def __repr__(self) -> str:
        title, tables, notes = self._layout()
        with (output := console(stderr=False)).capture() as captured:
            for headers, rows in tables:
                output.print(table(headers, rows), "")
        return "\n".join([printable(title), "", captured.get().rstrip(), "", *map(printable, notes)])

    def _repr_html_(self) -> str:
        title, tables, notes = self._layout()
        parts = [f"<p><b>{escape(title)}</b></p>", *map(_html_table, tables), *(f"<p>{escape(n)}</p>" for n in notes)]
        # The classes keep a notebook from reading a name with dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


@dataclass(frozen=True, repr=False)
class StudyResult(_Result):
    """`document` is the study: `arms`, and for two of them `difference`."""

    arms: tuple[str, ...]
    # None for a private study.
    url: str | None

    def _layout(self) -> tuple[str, Iterable[Table], Iterable[str]]:
        study = self.document
        title = f"{study_summary.title(study)}: {study_summary.subject(study)}"
        details = [f"{name}: {value}" for name, value in study_summary.details(study, self.arms)]
        notes = [*details, *study_summary.notes(study), *filter(None, [self.url])]
        return title, study_summary.tables(study, self.arms), notes


@dataclass(frozen=True, repr=False)
class MeasureResult(_Result):
    """`document` is what `aioq measure --json` prints: `reports`, and `comparison` for a pair."""

    def _layout(self) -> tuple[str, Iterable[Table], Iterable[str]]:
        rows = [[each["certId"], str(each["gateAScore"]), str(each["gateBScore"])] for each in self.document["reports"]]
        rows += [["Practice", str(each["score"]), ""] for each in self.document.get("practice", ())]
        title = f"{self.items[0]['modelName']} ({self.items[0]['modelVersion']})"
        return title, [Table(["", "Gate A", "Gate B"], rows)], ["There is no pass or fail."]


def _html_table(contents: Table) -> str:
    head = "".join(f"<th>{escape(header)}</th>" for header in contents.headers)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in contents.rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"
