"""A study's figures: one paper, scored for one or two arms and compared item by item."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from aioq.formats import schemas
from aioq.formats.answers import answers_sha256, responses_in
from aioq.formats.canonical import Document
from aioq.formats.conditions import declared_runner
from aioq.scoring.points import Key, Result, sample_of, score_answer
from aioq.scoring.rounding import exact, rounded
from aioq.scoring.statistics import (
    PROVISION_COVERAGE,
    difference,
    difference_from,
    estimate,
    in_quadrature,
)

# With more places, a total would tell the results for single sealed variants.
SEALED_PLACES = 2
Part = Literal["gateA", "gateB", "sealed"]


class PaperItem(NamedTuple):
    part: Part
    article: str
    key: Key


class Arm(NamedTuple):
    model_name: str
    model_version: str
    responses: Mapping[str, Any]
    # As the operator declared them.
    conditions: Document

    @classmethod
    def submitted(cls, arm: Document) -> "Arm":
        """From one of the `arms` that a run folder's submission holds."""
        return cls(arm["modelName"], arm["modelVersion"], responses_in(arm), arm["conditions"])


class ScoredArm(NamedTuple):
    arm: Arm
    # By item id, in the paper's order.
    results: dict[str, Result]


class StudyPaper(NamedTuple):
    # By the id under which each is answered.
    items: Mapping[str, PaperItem]
    # Those that Gate B tests, in the pack's order.
    provisions: Sequence[str]
    layer_weights: Mapping[str, float]

    @classmethod
    def of(
        cls, gates: Mapping[Any, Mapping[str, Document]], provisions: Sequence[str], layer_weights: Mapping[str, float]
    ) -> "StudyPaper":
        """From items in the format of a bank file, by gate and id."""
        items = {
            item_id: PaperItem(gate, item["article"], Key.from_item(item))
            for gate, by_id in gates.items()
            for item_id, item in by_id.items()
        }
        return cls(items, provisions, layer_weights)

    def score(self, arm: Arm) -> ScoredArm:
        answer, weights = arm.responses.get, self.layer_weights
        return ScoredArm(arm, {id_: score_answer(item.key, answer(id_), weights) for id_, item in self.items.items()})


class _Samples:
    """One arm's conformances, by part of the paper and by provision."""

    def __init__(self, paper: StudyPaper, results: Mapping[str, Result]) -> None:
        parts, provisions = defaultdict(list), defaultdict(list)
        for item_id, item in paper.items.items():
            parts[item.part].append(pair := (item.key, results[item_id]))
            if item.part == "gateB":
                provisions[item.article].append(pair)
        self.gate_a, self.gate_b = sample_of(parts["gateA"]), sample_of(parts["gateB"])
        self.sealed = sample_of(parts["sealed"])
        self.provisions = {article: sample_of(provisions[article]) for article in paper.provisions}


def study_figures(paper: StudyPaper, scored: Sequence[ScoredArm]) -> schemas.StudyFigures:
    """`arms`, and for two of them `difference`: the second less the first."""
    samples = [_Samples(paper, each.results) for each in scored]
    figures: schemas.StudyFigures = {"arms": list(map(_arm, scored, samples))}
    if len(samples) == 2:
        figures["difference"] = _difference(samples[0], samples[1], figures["arms"])
    return figures


def _arm(scored: ScoredArm, samples: _Samples) -> schemas.StudyArm:
    arm, results = scored
    # Of the whole paper. Were sealed variants left out, one blank answer would tell whether its handle is sealed.
    statuses = [result.status for result in results.values()]
    figures: schemas.StudyArm = {
        "modelName": arm.model_name,
        "modelVersion": arm.model_version,
        "runner": declared_runner(arm.conditions),
        "answersSha256": answers_sha256(arm.responses, results),
        "unansweredItems": statuses.count("unanswered"),
        "unreadableItems": statuses.count("unreadable"),
        "gateA": estimate(samples.gate_a),
        "gateB": estimate(samples.gate_b),
        "perProvision": [{"article": article, **estimate(sample)} for article, sample in samples.provisions.items()],
    }
    if samples.sealed:
        figures["sealed"] = estimate(samples.sealed, SEALED_PLACES)
        figures["sealedGap"] = sealed_gap(figures["gateB"], figures["sealed"])
    return figures


def _difference(first: _Samples, second: _Samples, arms: Sequence[schemas.StudyArm]) -> schemas.StudyDifference:
    figures: schemas.StudyDifference = {
        "gateA": difference(first.gate_a, second.gate_a),
        "gateB": difference(first.gate_b, second.gate_b),
        "perProvision": [
            {"article": article, **difference(sample, second.provisions[article], PROVISION_COVERAGE)}
            for article, sample in first.provisions.items()
        ],
    }
    if first.sealed:
        error = difference(first.sealed, second.sealed, places=SEALED_PLACES)["standardError"]
        figures["sealed"] = sealed_difference(arms[0]["sealed"], arms[1]["sealed"], error)
    return figures


def sealed_gap(open_: schemas.Estimate, sealed: schemas.Estimate) -> schemas.Difference:
    """The open score less the sealed one."""
    error = in_quadrature(open_["standardError"], sealed["standardError"], SEALED_PLACES)
    return sealed_difference(sealed, open_, error)


def sealed_difference(sealed: schemas.Estimate, other: schemas.Estimate, error: float) -> schemas.Difference:
    """The other less the sealed, from published scores: an exact delta would give the sealed score more places."""
    delta = rounded(exact(other["score"]) - exact(sealed["score"]), SEALED_PLACES)
    return difference_from(delta, error, sealed["itemCount"], places=SEALED_PLACES)
