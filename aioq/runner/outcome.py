"""What a finished run found, as `--json` prints it."""

import statistics
from collections import defaultdict
from typing import NamedTuple

from aioq.bands import GATES
from aioq.canonical import Document
from aioq.comparison import compare
from aioq.rounding import rounded
from aioq.runner.desk import Desk
from aioq.runner.errors import Untrusted
from aioq.runner.folder import PAPER, REPORT, RESULT, SUBMISSION, Sitting
from aioq.runner.receipt import report_fault


class Marked(NamedTuple):
    sitting: Sitting
    submission: Document
    result: Document

    @property
    def report(self) -> Document:
        return self.result["scoreReport"]

    @property
    def scores(self) -> dict[str, float]:
        return {gate: self.report[f"{gate}Score"] for gate in GATES} if self.report else {"gateA": self.result["score"]}

    @property
    def marks(self) -> list[Document]:
        return (
            [mark for gate in GATES for mark in self.result[gate]["perItem"]] if self.report else self.result["perItem"]
        )


def checked(sitting: Sitting, desk: Desk) -> Marked:
    marked = Marked(sitting, sitting.read(SUBMISSION), sitting.read(RESULT))
    if marked.submission["attemptId"]:
        if fault := report_fault(marked.result, sitting.read(PAPER), marked.submission, desk.keys()):
            raise Untrusted(f"The report in {sitting.path / RESULT} does not hold. {fault}")
        sitting.write(REPORT, marked.report)
    return marked


def comparisons(done: list[Marked]) -> list[Document]:
    """One for each pair of reports."""
    first = {marked.sitting.number: marked.report for marked in done if marked.sitting.arm == "unadapted"}
    seconds = [marked for marked in done if marked.sitting.arm == "adapted" and marked.report]
    return [compare(first[marked.sitting.number], marked.report) for marked in seconds]


def spreads(done: list[Marked]) -> dict[str, dict[str, Document]]:
    """By arm and gate, where there are repeats."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for marked in done:
        for gate, score in marked.scores.items():
            scores[marked.sitting.arm][gate].append(score)
    return {
        arm: {gate: _spread(values) for gate, values in gates.items()}
        for arm, gates in scores.items()
        if len(gates["gateA"]) > 1
    }


def _spread(scores: list[float]) -> Document:
    mean, sd = rounded(statistics.mean(scores)), rounded(statistics.stdev(scores))
    return {"count": len(scores), "mean": mean, "sd": sd, "min": min(scores), "max": max(scores)}


def document(done: list[Marked]) -> Document:
    pairs = comparisons(done)
    optional = {
        "comparison": pairs and pairs[0],
        "comparisons": len(pairs) > 1 and pairs,
        "repeats": spreads(done),
        "practice": [marked.result for marked in done if not marked.report],
    }
    reports = [marked.report for marked in done if marked.report]
    return {"reports": reports, **{name: value for name, value in optional.items() if value}}
