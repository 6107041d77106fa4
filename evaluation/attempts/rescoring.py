"""Scoring a whole paper again in a dispute, from the operator's own file. Nothing of the file is kept."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from aioq.errors import Invalid
from aioq.formats.answers import answers_sha256, responses_in
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import well_formed
from aioq.scoring.points import SCORER_VERSION, Result
from aioq.scoring.statistics import standard_error
from aioq.scoring.study import Arm, study_figures
from aioq.terminal import PART_NAMES
from evaluation.attempts.report_builder import Answer, ScoredGate
from evaluation.attempts.start import gate_b_of
from evaluation.attempts.submission import stored_answers
from evaluation.models import Attempt
from evaluation.studies.submission import study_paper
from itembank.banks import load_bank

MAX_FILE_MIB = 16


class Figure(NamedTuple):
    name: str
    signed: float
    again: float


class RescoredItem(NamedTuple):
    served_id: str
    # Without their readings and layers, which would give a variant's key away.
    stored: str
    again: str


class Rescoring(NamedTuple):
    # None if the report signs no hash.
    same_answers: bool | None
    scorer_version: int
    figures: list[Figure]
    items: list[RescoredItem]

    @property
    def changed_items(self) -> list[RescoredItem]:
        return [item for item in self.items if item.stored != item.again]

    @property
    def same_scores(self) -> bool:
        return not self.changed_items and all(figure.signed == figure.again for figure in self.figures)

    @property
    def holds(self) -> bool:
        return self.same_scores and self.same_answers is not False

    def findings(self) -> list[str]:
        answers = {
            True: "These are the answers that were submitted: they have the signed hash.",
            False: "These are NOT the answers that were submitted: they do not have the signed hash.",
            None: "The report signs no hash of its answers, so nothing shows that these are the submitted ones.",
        }
        scores = "Scored again, they give the signed scores." if self.same_scores else "Scored again, they differ."
        scorers = f"The record is by scorer {self.scorer_version}. This is scorer {SCORER_VERSION}, with other rules."
        return [answers[self.same_answers], scores, *[scorers] * (self.scorer_version != SCORER_VERSION)]


def rescore(attempt: Attempt, document: Any, *, may_see_keys: bool) -> Rescoring:
    """Scoring any other answers than the submitted ones would let staff work out keys by trial."""
    submission = getattr(attempt, "submission", None)
    if submission is None:
        raise Invalid("This attempt was not submitted, so there is nothing to score again.")
    if submission.record.erased:
        raise Invalid("This record was erased, so there is nothing to score again.")
    if attempt.arms:
        return _rescore_study(attempt, submission.record.signed, document)
    report, bank, responses = submission.record.signed, load_bank(attempt.epoch_id), responses_in(document)
    paper_b = gate_b_of(attempt)
    served = [*bank.gate_a, *paper_b]
    with well_formed("The file"):
        sha256 = answers_sha256(responses, served)
    same = sha256 == report["answersSha256"] if "answersSha256" in report else None
    if same is None and not may_see_keys:
        raise Invalid("This report signs no hash of its answers, so only a curator can score a file for it.")
    if not same and responses.keys().isdisjoint(paper_b):
        raise Invalid("The file answers none of this paper's Gate B items. It may be from another run or round.")
    if not same and not may_see_keys:
        raise Invalid("These are not the answers that were submitted. Only a curator can score other answers.")
    gates = {"A": ScoredGate(bank.gate_a, responses, bank.epoch), "B": ScoredGate(paper_b, responses, bank.epoch)}
    results = gates["A"].results + gates["B"].results
    items = zip(served, map(_in_words, stored_answers(submission)), map(_in_words, results), strict=True)
    return Rescoring(same, report["scorerVersion"], _figures(report, gates), [RescoredItem(*item) for item in items])


def _rescore_study(attempt: Attempt, study: Document, document: Any) -> Rescoring:
    """Only its own answers, and only totals: nobody gets the result for a single variant of a study."""
    match document:
        case {"arms": list(sent)} if len(sent) == attempt.arms:
            arms = [Arm("", "", responses_in(arm), {}) for arm in sent]
        case _:
            raise Invalid("That is not this study's submission, which has the answers of each of its arms.")
    paper = study_paper(attempt, load_bank(attempt.epoch_id))
    with well_formed("The file"):
        hashes = [answers_sha256(arm.responses, paper.items) for arm in arms]
    if hashes != [arm["answersSha256"] for arm in study["arms"]]:
        raise Invalid("These are not the answers that were submitted. No others are scored for a study.")
    again = dict(_study_totals(study_figures(paper, list(map(paper.score, arms)))))
    figures = [Figure(name, signed, again[name]) for name, signed in _study_totals(study)]
    return Rescoring(True, study["scorerVersion"], figures, [])


def _study_totals(study: Document) -> Iterator[tuple[str, float]]:
    """Bounds, verdicts and gaps follow from these, and anyone can recompute them."""
    columns = {f"Arm {number}": arm for number, arm in enumerate(study["arms"], 1)}
    if "difference" in study:
        columns["Difference"] = study["difference"]
    for label, column in columns.items():
        parts = [(name, column[part]) for part, name in PART_NAMES.items() if part in column]
        for name, figure in parts + [(entry["article"], entry) for entry in column["perProvision"]]:
            yield f"{label}, {name}", figure["delta" if "delta" in figure else "score"]
            yield f"{label}, {name}, standard error", figure["standardError"]


def _in_words(answer: Answer | Result) -> str:
    return f"{answer.conformance:.4f}" if answer.status == "scored" else answer.status


def _figures(report: Document, gates: dict[str, ScoredGate]) -> list[Figure]:
    figures = []
    for letter, gate in gates.items():
        figures.append(Figure(f"Gate {letter}", report[f"gate{letter}Score"], gate.score))
        if (error := report["margin"].get(f"gate{letter}SE")) is not None:
            figures.append(Figure(f"Gate {letter}'s standard error", error, standard_error(gate.sample)))
    signed = {entry["article"]: entry["score"] for entry in report["perProvision"]}
    provisions = gates["B"].per_provision(list(signed))
    return figures + [Figure(entry["article"], signed[entry["article"]], entry["score"]) for entry in provisions]
