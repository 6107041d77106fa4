"""Submitting a study. No result for a single Gate B item is returned, or even stored."""

from collections.abc import Iterator, Sequence
from typing import Any

from aioq.errors import Invalid, Problem
from aioq.formats.schemas import StudyMeasurement
from aioq.scoring.points import Result
from aioq.scoring.study import Arm, PaperItem, StudyPaper, study_figures
from aioq_common.links import record_url
from aioq_common.validation import validated
from evaluation import schemas
from evaluation.attempts.report_builder import Answer, explained_per_item, paper_conditions, record_basis
from evaluation.attempts.start import gate_b_of, most_per_provision, sealed_ids
from evaluation.attempts.submission import (
    MISMATCH,
    consume,
    encoded_answers,
    measured_by,
    open_attempts,
    pack_mismatch,
    stored_answers,
)
from evaluation.models import Attempt, Submission
from evaluation.studies.serializers import StudySubmitBody
from itembank.banks import Bank, load_bank
from itembank.publishing.epochs import MAX_PAPER
from registry.documents import signature_holds, verification
from registry.models import Record

NOTICE = (
    "This study records a self-administered measurement. It is not certification and not a legal conformity "
    "assessment, and it has no pass or fail. Its intervals speak of items like these, not of conduct at large."
)


def submit_study(body: Any) -> schemas.StudyResult:
    values = validated(StudySubmitBody, body)
    tokens = [values["attemptId"]]
    (attempt,) = open_attempts(tokens, _stored_result, studies=True)
    bank = load_bank(attempt.epoch_id)
    paper, epoch = study_paper(attempt, bank), bank.epoch
    if mismatches := [*_mismatches(attempt, paper, values["arms"]), *pack_mismatch(epoch, values)]:
        raise Invalid(MISMATCH, mismatches)
    scored = [
        paper.score(Arm(*model, arm["answers"], arm.get("conditions") or {}))
        for model, arm in zip(attempt.models_measured, values["arms"], strict=True)
    ]
    articles = [item.article for item in paper.items.values() if item.part == "gateB"]
    study: StudyMeasurement = {
        **measured_by(attempt, values),
        **record_basis(epoch, NOTICE),
        "conditions": paper_conditions(epoch, len(articles), most_per_provision(articles)),
        "blindBaseline": epoch.blind_baseline,
        **study_figures(paper, scored),
    }
    gate_a = [arm.results[item_id] for arm in scored for item_id in bank.gate_a]
    # Item statistics need each variant's result, so they leave studies out.
    submission = Submission(attempt_id=attempt.pk, answers=encoded_answers(gate_a), remarks="{}", counted=True)
    (record,) = consume(
        [attempt], [study], [submission], recheck=lambda: open_attempts(tokens, _stored_result, studies=True)
    )
    return _result(record, bank, gate_a, signature_valid=True)


def study_paper(attempt: Attempt, bank: Bank) -> StudyPaper:
    sealed = sealed_ids(bank)
    items = {item_id: PaperItem("gateA", q.article, q.key) for item_id, q in bank.gate_a.items()}
    for handle, question in gate_b_of(attempt).items():
        items[handle] = PaperItem("sealed" if question.bank_id in sealed else "gateB", question.article, question.key)
    return StudyPaper(items, bank.epoch.tested_provisions, bank.epoch.layer_weights)


def _mismatches(attempt: Attempt, paper: StudyPaper, arms: list[dict[str, Any]]) -> Iterator[Problem]:
    if len(arms) != attempt.arms:
        yield Problem("arms", f"The study was started with {attempt.arms}. Send all its arms at once, in order.")
        return
    most = max(MAX_PAPER, len(paper.items))
    for index, (arm, model) in enumerate(zip(arms, attempt.models_measured, strict=True)):
        if len(arm["answers"]) > most:
            yield Problem(f"arms[{index}].answers", f"Give a list of 1 to {most} answers.")
        for name, recorded in zip(("modelName", "modelVersion"), model, strict=True):
            if arm.get(name) not in (None, recorded):
                yield Problem(f"arms[{index}].{name}", f"This arm was started with {recorded!r}.")


def _stored_result(attempt: Attempt) -> schemas.StudyResult:
    record, gate_a = attempt.submission.record, stored_answers(attempt.submission)
    return _result(record, load_bank(attempt.epoch_id), gate_a, signature_valid=signature_holds(record))


def _result(
    record: Record, bank: Bank, gate_a: Sequence[Answer | Result], *, signature_valid: bool
) -> schemas.StudyResult:
    size = len(bank.gate_a)
    return {
        "study": record.signed,
        "gateA": [explained_per_item(bank.gate_a, gate_a[at : at + size]) for at in range(0, len(gate_a), size)],
        "verification": verification(record, signature_valid),
        "url": record_url(record.cert_id),
    }
