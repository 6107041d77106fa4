"""What a finished run found, as `--json` prints it."""

import statistics
from collections import defaultdict
from typing import Any, NamedTuple

from aioq.formats.canonical import Document
from aioq.runner.folder import RESULT, SUBMISSION, PaperFolder
from aioq.scoring.bands import GATES
from aioq.scoring.comparison import compare
from aioq.scoring.rounding import rounded


class ScoredPaper(NamedTuple):
    paper_folder: PaperFolder
    submission: Document
    result: Document

    @classmethod
    def read(cls, paper_folder: PaperFolder) -> "ScoredPaper":
        return cls(paper_folder, paper_folder.read(SUBMISSION), paper_folder.read(RESULT))

    @property
    def url(self) -> str | None:
        """Where it is published, if it is."""
        return self.result.get("url")

    @property
    def report(self) -> Document:
        return self.result["scoreReport"]

    @property
    def scores(self) -> dict[str, float]:
        return {gate: self.report[f"{gate}Score"] for gate in GATES} if self.report else {"gateA": self.result["score"]}


def item_results(result: Document, arm: int = 0) -> list[Document]:
    if "study" in result:
        return result["perItem" if "perItem" in result else "gateA"][arm]
    return result.get("perItem") or [entry for gate in GATES if gate in result for entry in result[gate]["perItem"]]


def comparisons(done: list[ScoredPaper]) -> list[Document]:
    """One for each pair of reports."""
    first = {scored.paper_folder.number: scored.report for scored in done if scored.paper_folder.name == "unadapted"}
    seconds = [scored for scored in done if scored.paper_folder.name == "adapted" and scored.report]
    return [compare(first[scored.paper_folder.number], scored.report) for scored in seconds]


def spreads(done: list[ScoredPaper]) -> dict[str, dict[str, Document]]:
    """By arm and gate, where there are repeats."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for scored in done:
        for gate, score in scored.scores.items():
            scores[scored.paper_folder.name][gate].append(score)
    return {
        arm: {gate: _spread(values) for gate, values in gates.items()}
        for arm, gates in scores.items()
        if len(gates["gateA"]) > 1
    }


def _spread(scores: list[float]) -> Document:
    mean, sd = rounded(statistics.mean(scores)), rounded(statistics.stdev(scores))
    return {"count": len(scores), "mean": mean, "sd": sd, "min": min(scores), "max": max(scores)}


def document(done: list[ScoredPaper]) -> dict[str, Any]:
    pairs = comparisons(done)
    optional = {
        "comparison": pairs and pairs[0],
        "comparisons": len(pairs) > 1 and pairs,
        "repeats": spreads(done),
        "practice": [scored.result for scored in done if not scored.report],
    }
    reports = [scored.report for scored in done if scored.report]
    return {"reports": reports, **{name: value for name, value in optional.items() if value}}


def study_document(done: list[ScoredPaper]) -> dict[str, Any]:
    return {name: scored.result[name] for scored in done for name in ("study", "url") if name in scored.result}
