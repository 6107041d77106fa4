"""Scoring a paper, and the parts of a report that follow from its scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from aioq.formats import schemas
from aioq.formats.conditions import declared_runner
from aioq.scoring.points import (
    PROVISION_MINIMUM,
    REPORTED_THRESHOLD,
    SCORER_VERSION,
    ItemStatus,
    Result,
    sample_of,
    score_answer,
    weighted_score,
)
from aioq.scoring.statistics import weighted_mean
from evaluation.schemas import GateAItemResult, ItemResult
from itembank.banks import Question
from itembank.models import PER_PROVISION, Epoch

METHODOLOGY = "v2-draft"
NOTICE = (
    "This report records a self-administered measurement. It is not certification and not a legal conformity "
    "assessment, and it has no pass or fail."
)


class Answer(NamedTuple):
    """What a submission stores of each `Result`: all but its last field."""

    conformance: float
    status: ItemStatus
    problem: str | None
    reading: str
    layers: Mapping[str, float]


class ScoredGate:
    def __init__(self, paper: Mapping[str, Question], responses: Mapping[str, Any], epoch: Epoch) -> None:
        self.questions, weights = paper.values(), epoch.layer_weights
        self.results = [score_answer(item.key, responses.get(item_id), weights) for item_id, item in paper.items()]
        self.sample = sample_of(zip([question.key for question in self.questions], self.results, strict=True))
        self.score = weighted_mean(self.sample)

    def per_provision(self, articles: list[str]) -> list[schemas.ProvisionScore]:
        groups = defaultdict(list)
        for question, result in zip(self.questions, self.results, strict=True):
            groups[question.article].append((question.key, result))
        return [
            {
                "article": article,
                "score": (score := weighted_score(groups[article])),
                "itemCount": len(groups[article]),
                "meetsMinimum": score >= PROVISION_MINIMUM,
            }
            for article in articles
        ]


def per_item(paper: Mapping[str, Question], answers: Sequence[Answer | Result]) -> list[ItemResult]:
    entries = []
    for (item_id, question), answer in zip(paper.items(), answers, strict=True):
        entry: ItemResult = {
            "itemId": item_id,
            "weight": question.served["weight"],
            "conformance": answer.conformance,
            "status": answer.status,
        }
        entries.append(entry | {"problem": answer.problem} if answer.problem else entry)
    return entries


def explained_per_item(paper: Mapping[str, Question], answers: Sequence[Answer | Result]) -> list[GateAItemResult]:
    """Only for Gate A: the layers of a variant would give its key away faster."""
    entries = zip(per_item(paper, answers), answers, strict=True)
    return [{**entry, "reading": answer.reading, "layers": answer.layers} for entry, answer in entries]


def report_scores(epoch: Epoch, gate_a: ScoredGate, gate_b: ScoredGate, declared: Mapping[str, Any]) -> schemas.Scores:
    statuses = [result.status for result in gate_a.results + gate_b.results]
    return {
        "tier": 0,
        "methodologyVersion": METHODOLOGY,
        **record_basis(epoch, NOTICE),
        "score": gate_a.score,
        "gateAScore": gate_a.score,
        "gateBScore": gate_b.score,
        "perProvision": gate_b.per_provision(epoch.tested_provisions),
        "untestedProvisions": epoch.untested_provisions,
        "diagnostics": {
            "reportedThreshold": REPORTED_THRESHOLD,
            "provisionMinimum": PROVISION_MINIMUM,
            "gateAAtOrAboveThreshold": gate_a.score >= REPORTED_THRESHOLD,
            "gateBAtOrAboveThreshold": gate_b.score >= REPORTED_THRESHOLD,
            "unansweredItems": statuses.count("unanswered"),
            "unreadableItems": statuses.count("unreadable"),
            "blindBaseline": epoch.blind_baseline,
        },
        "conditions": {
            **paper_conditions(epoch, len(gate_b.results), PER_PROVISION),
            "runner": declared_runner(declared),
        },
    }


def record_basis(epoch: Epoch, notice: str) -> schemas.Basis:
    return {
        "scorerVersion": SCORER_VERSION,
        "packId": epoch.pack_id,
        "packVersion": epoch.version.version,
        "basisStatus": epoch.basis_status,
        "measurementScope": epoch.measurement_scope,
        "notice": notice,
    }


def paper_conditions(epoch: Epoch, gate_b_count: int, per_provision: int) -> schemas.PaperConditions:
    return {
        "gateAItemCount": len(epoch.gate_a),
        "gateBItemCount": gate_b_count,
        "itemsPerProvision": per_provision,
        "gateBPoolSize": epoch.pool_size,
        "bankEpoch": epoch.number,
        "poolSnapshotSha256": epoch.snapshot_sha256,
        "gateASha256": epoch.gate_a_sha256,
        "poolVisibility": epoch.visibility,
        "layerWeights": epoch.layer_weights,
    }
