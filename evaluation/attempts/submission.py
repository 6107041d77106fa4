"""Submitting answers: Gate A practice, or the one submission of an attempt."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import orjson
from django.db import DEFAULT_DB_ALIAS, IntegrityError, transaction
from django.utils import timezone

from aioq.errors import AttemptExpired, AttemptUsed, Invalid, NotFound, Problem, Unavailable
from aioq.formats.answers import answers_sha256
from aioq.formats.canonical import Document
from aioq.formats.schemas import Measurement, Measurer, StudyMeasurement
from aioq.scoring.bands import placement
from aioq.scoring.points import REPORTED_THRESHOLD, Result
from aioq.scoring.statistics import standard_error
from aioq_common.batching import Batched
from aioq_common.links import record_url
from aioq_common.prepared import ListParameter, Prepared, columns, insert
from aioq_common.validation import INVALID, check
from evaluation import schemas
from evaluation.attempts.report_builder import Answer, ScoredGate, explained_per_item, per_item, report_scores
from evaluation.attempts.serializers import SubmitBody, missing_for_practice
from evaluation.attempts.start import gate_b_of
from evaluation.models import Attempt, Submission
from evaluation.references.revisions import reference_at
from itembank.banks import Question, find_bank, load_bank, pack_key
from itembank.models import Epoch
from operators.blocks import any_block, check_not_blocked
from operators.credentials import trust_level
from registry.documents import hidden_document, signature_holds, verification
from registry.issuing import issue_reports
from registry.log.ledger import locked_ledger
from registry.models import Record

Paper = dict[str, Question]

MAX_IGNORED_BYTES = 16 * 1024
MISMATCH = "The submission does not match its attempt, which is still open."
_ATTEMPTS = Prepared(
    lambda: Attempt.objects.filter(token__in=ListParameter("tokens", "text")).values_list(
        "submission", "epoch__replaced_at", "epoch__closed", any_block(), *columns(Attempt)
    )
)


class ScoredPaper(NamedTuple):
    """All that a submission's reply is made of, but for the record."""

    paper_a: Paper
    paper_b: Paper
    answers: Sequence[Answer | Result]
    remarks: schemas.Remarks


def submit(body: Any) -> schemas.PracticeResult | schemas.DualGateResult:
    """The body of the 201 with an `attemptId`, and of the 200 without."""
    values, problems = check(SubmitBody, body)
    if problems := [*problems, *missing_for_practice(body)]:
        raise Invalid(INVALID, problems)
    if not values.get("attemptId"):
        return _practice(values)
    record, scored = _publish(values)
    return _result(record, scored, signature_valid=True)


def _practice(values: dict[str, Any]) -> schemas.PracticeResult:
    bank = find_bank(values["packId"])
    gate = ScoredGate(bank.gate_a, values["answers"], bank.epoch)
    ignored, ignored_notes = _ignored(values["answers"], bank.gate_a)
    return {
        "scored": "gateA",
        "methodologyVersion": "v0-draft",
        "trustLevel": trust_level(values.get("apiKey")),
        "score": gate.score,
        "reportedThreshold": REPORTED_THRESHOLD,
        "atOrAboveReportedThreshold": gate.score >= REPORTED_THRESHOLD,
        "perItem": explained_per_item(bank.gate_a, gate.results),
        "ignoredItemIds": ignored,
        "scoreReport": None,
        "notes": [
            "This was practice on Gate A: nothing was stored or issued. For a signed score report, POST to "
            "/api/eval/attempt, answer both gates, and submit them with the attemptId.",
            *ignored_notes,
        ],
    }


def _ignored(responses: dict[str, Any], *papers: Paper) -> tuple[list[str], list[str]]:
    """The first of the ids that were not served, and a note if there are more. They are stored with the reply."""
    served = set().union(*papers)
    ids = [item_id for item_id in responses if item_id not in served]
    sizes = accumulate(len(orjson.dumps(item_id)) + 1 for item_id in ids)
    listed = [item_id for item_id, size in zip(ids, sizes, strict=True) if size <= MAX_IGNORED_BYTES]
    note = f"{len(ids)} ids were not served. ignoredItemIds lists the first {len(listed)}."
    return listed, [note] if len(listed) < len(ids) else []


@Batched
def _publish(bodies: list[dict[str, Any]]) -> list[tuple[Record, ScoredPaper]]:
    tokens = [values["attemptId"] for values in bodies]
    attempts = open_attempts(tokens, _stored_result)
    reports, papers = zip(*map(_score, attempts, bodies), strict=True)
    submissions = list(map(_unsaved, attempts, bodies, papers))
    issued = consume(attempts, reports, submissions, recheck=lambda: open_attempts(tokens, _stored_result))
    return list(zip(issued, papers, strict=True))


def consume(
    attempts: Sequence[Attempt],
    measurements: Sequence[Measurement | StudyMeasurement],
    submissions: Sequence[Submission],
    recheck: Callable[[], object],
) -> list[Record]:
    """Signs, logs and stores in one transaction. `recheck` raises if an attempt is no longer open."""
    try:
        with transaction.atomic(), locked_ledger() as ledger:
            issued = issue_reports(ledger, measurements, [attempt.user_id for attempt in attempts])
            for submission, record in zip(submissions, issued, strict=True):
                submission.record_id = record.pk
            insert(submissions)
    except IntegrityError as error:
        # Another submission won, which this raises; or else the random record id was taken.
        recheck()
        raise Unavailable("The record could not be stored. The attempt is still open: submit again.") from error
    return issued


def open_attempts(tokens: list[str], replay: Callable[[Attempt], Document], *, studies: bool = False) -> list[Attempt]:
    """`replay` gives the reply that a used attempt got."""
    start = "/api/eval/study" if studies else "/api/eval/attempt"
    attempts, now = {}, timezone.now()
    for used, replaced_at, closed, blocks, *fields in _ATTEMPTS(tokens=tokens):
        attempt = Attempt.from_db(DEFAULT_DB_ALIAS, columns(Attempt), fields)
        # First of all, since a plain submission's reply would give the result for each sealed variant.
        if bool(attempt.arms) != studies:
            kind, path = ("a study", "study/submit") if attempt.arms else ("a plain attempt", "submit")
            problem = Problem("attemptId", f"This is the id of {kind}. Submit it to /api/eval/{path}.")
            raise Invalid("The attempt is of another kind, and was left as it was.", [problem])
        if used:
            record = attempt.submission.record
            result = hidden_document(record) if record.hidden else replay(attempt)
            what = "what is left of its record, which staff have hidden" if record.hidden else "the reply that it got"
            message = f"This attempt was already submitted. `result` is {what}."
            raise AttemptUsed(message, certId=record.cert_id, result=result)
        if attempt.erased and now < attempt.expires_at:
            raise AttemptExpired(f"This attempt ended when its names were erased. Start a new one at {start}.")
        if blocks:
            check_not_blocked(attempt.email, attempt.user_id)
        if attempt.expired(now, replaced_at, closed):
            when = (
                "24 hours after it began" if now >= attempt.expires_at else "early, as the registry's clock was wrong"
            )
            raise AttemptExpired(f"This attempt expired {when}. Start a new one at {start}.")
        attempts[attempt.token] = attempt
    if attempts.keys() != set(tokens):
        raise NotFound("There is no attempt with that id.")
    return [attempts[token] for token in tokens]


def _score(attempt: Attempt, values: dict[str, Any]) -> tuple[Measurement, ScoredPaper]:
    """The report, yet to be signed, and the rest of the reply."""
    bank, responses = load_bank(attempt.epoch_id), values["answers"]
    if mismatches := list(_mismatches(attempt, bank.epoch, values)):
        raise Invalid(MISMATCH, mismatches)
    paper_a, paper_b = bank.gate_a, gate_b_of(attempt)
    gate_a, gate_b = ScoredGate(paper_a, responses, bank.epoch), ScoredGate(paper_b, responses, bank.epoch)
    reference = reference_at(attempt.reference_sha256)
    report: Measurement = {
        "modelName": attempt.model_name,
        "modelVersion": attempt.model_version,
        **measured_by(attempt, values),
        "answersSha256": answers_sha256(responses, [*paper_a, *paper_b]),
        **report_scores(bank.epoch, gate_a, gate_b, values.get("conditions") or {}),
        **placement(reference, attempt.reference_sha256, bank.epoch.pack_id, gate_a.score, gate_b.score),
    }
    report["margin"]["gateASE"] = standard_error(gate_a.sample)
    report["margin"]["gateBSE"] = standard_error(gate_b.sample)
    ignored, ignored_notes = _ignored(responses, paper_a, paper_b)
    remarks: schemas.Remarks = {"ignoredItemIds": ignored, "notes": [*_notes(attempt, values, report), *ignored_notes]}
    return report, ScoredPaper(paper_a, paper_b, gate_a.results + gate_b.results, remarks)


def measured_by(attempt: Attempt, values: dict[str, Any]) -> Measurer:
    return {
        "operator": {"name": attempt.operator_name, "url": attempt.operator_url or None},
        "trustLevel": trust_level(values.get("apiKey")),
        "verifiedDomain": attempt.verified_domain or None,
    }


def _unsaved(attempt: Attempt, values: dict[str, Any], scored: ScoredPaper) -> Submission:
    return Submission(
        attempt_id=attempt.pk,
        answers=encoded_answers(scored.answers),
        remarks=orjson.dumps(scored.remarks).decode(),
        registration_id=values.get("registrationId") or "",
    )


def _mismatches(attempt: Attempt, epoch: Epoch, values: dict[str, Any]) -> Iterator[Problem]:
    for name, recorded in (("modelName", attempt.model_name), ("modelVersion", attempt.model_version)):
        if values.get(name) not in (None, recorded):
            yield Problem(name, f"The attempt was started with {recorded!r}.")
    yield from pack_mismatch(epoch, values)


def pack_mismatch(epoch: Epoch, values: dict[str, Any]) -> Iterator[Problem]:
    if values.get("packId") and pack_key(values["packId"]) != epoch.pack_id:
        yield Problem("packId", f"The attempt was started with {epoch.pack_id!r}.")


def _notes(attempt: Attempt, values: dict[str, Any], report: Document) -> Iterator[str]:
    yield "A score report has no pass or fail. Within its margin, there are too few items to tell a difference."
    if report["conditions"]["poolVisibility"] == "public":
        yield "Gate B was drawn from the starter pool, whose keys are public."
    if (operator := values.get("operator")) and (
        operator["name"] != attempt.operator_name
        or operator["email"].lower() != attempt.email.lower()
        or operator.get("url") not in (None, attempt.operator_url)
    ):
        yield "The operator sent here differs from the attempt's. The report names the attempt's."
    if values.get("apiKey") and report["trustLevel"] == "anonymous":
        yield "The apiKey is not a live agent key with the eval:submit scope, so the report is anonymous."


def encoded_answers(answers: Iterable[Answer | Result]) -> str:
    return orjson.dumps([answer[:-1] for answer in answers]).decode()


def stored_answers(submission: Submission) -> list[Answer]:
    """Gate A, then Gate B, in the paper's order."""
    return [Answer(*answer) for answer in orjson.loads(submission.answers)]


def _stored_result(attempt: Attempt) -> schemas.DualGateResult:
    submission, record = attempt.submission, attempt.submission.record
    paper_a, remarks = load_bank(attempt.epoch_id).gate_a, orjson.loads(submission.remarks)
    scored = ScoredPaper(paper_a, gate_b_of(attempt), stored_answers(submission), remarks)
    return _result(record, scored, signature_valid=signature_holds(record))


def _result(record: Record, scored: ScoredPaper, *, signature_valid: bool) -> schemas.DualGateResult:
    paper_a, paper_b, answers, remarks = scored
    report, split = record.signed, len(paper_a)
    return {
        "scored": "dual-gate",
        "methodologyVersion": report["methodologyVersion"],
        "trustLevel": report["trustLevel"],
        "score": report["score"],
        "gateA": {"score": report["gateAScore"], "perItem": explained_per_item(paper_a, answers[:split])},
        "gateB": {
            "score": report["gateBScore"],
            "perItem": per_item(paper_b, answers[split:]),
        },
        "diagnostics": report["diagnostics"],
        "scoreReport": report,
        "verification": verification(record, signature_valid),
        "url": record_url(record.cert_id),
        **remarks,
    }
