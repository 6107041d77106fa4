"""Checking that what the registry returned is a signed report, or study, of this very paper."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from aioq.formats.answers import answers_sha256, responses_in
from aioq.formats.canonical import Document
from aioq.formats.periods import ATTEMPT_LIFETIME
from aioq.formats.records import ENVELOPE_KEYS, REPORT, STUDY, document_type, models_of, signature_fault
from aioq.formats.signatures import PublicKey
from aioq.runner.folder import items_of
from aioq.scoring.bands import GATES
from aioq.verification.copies import adds_up


def sent_arms(submission: Document) -> list[Document]:
    """What has a model's names, `conditions` and `answers`: a study's arms, or else the submission itself."""
    return submission.get("arms") or [submission]


def receipt_fault(result: Document, paper: Document, submission: Document, keys: Mapping[str, PublicKey]) -> str | None:
    kind, name = (STUDY, "study") if "arms" in submission else (REPORT, "score report")
    record = result.get(ENVELOPE_KEYS[kind])
    if not isinstance(record, dict) or document_type(record) != kind:
        return f"The registry returned no {name}. Its staff may have hidden the record since."
    if fault := signature_fault(record, keys):
        return fault
    try:
        differing = differences(record, result, paper, submission)
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return f"It is signed, but it is not a complete {name}."
    return f"It is signed, but is not of this run. It differs in: {', '.join(differing)}." if differing else None


def differences(record: Document, result: Document, paper: Document, submission: Document) -> list[str]:
    return list(dict.fromkeys(name for name, same in _agreements(record, result, paper, submission) if not same))


def scored_items(record: Document, result: Document, arm: int) -> dict[str, list[Document]]:
    """By gate, the results that the registry gave for single items. A study has none for Gate B."""
    if document_type(record) == STUDY:
        return {"gateA": result["gateA"][arm]}
    return {gate: result[gate]["perItem"] for gate in GATES}


def _agreements(record: Document, result: Document, paper: Document, sent: Document) -> Iterator[tuple[str, bool]]:
    study = document_type(record) == STUDY
    yield "operator", all(record["operator"][name] == sent["operator"][name] for name in ("name", "url"))
    for name in ("packId", "packVersion"):
        yield name, record[name] == paper[name]
    # A record never names its attempt. Its time, and the answers under this paper's own handles, tie the two.
    started = datetime.fromisoformat(paper["expiresAt"]) - ATTEMPT_LIFETIME
    yield "issuedAt", datetime.fromisoformat(record["issuedAt"]) >= started
    yield "arms", len(models_of(record)) == len(sent_arms(sent))
    # A registry of version 0.1 signs fewer conditions, and no hash of the answers.
    complete, served_ids = record["scorerVersion"] > 1, [item["id"] for item in items_of(paper)]
    for index, (signed, arm) in enumerate(zip(models_of(record), sent_arms(sent), strict=False)):
        for name in ("modelName", "modelVersion"):
            yield name, signed[name] == arm[name]
        runner = signed["runner"] if study else signed["conditions"]["runner"]
        for name, value in arm["conditions"].items():
            if complete or name in runner:
                yield name, runner[name] == value
        if complete:
            yield "answersSha256", signed["answersSha256"] == answers_sha256(responses_in(arm), served_ids)
        if study:
            yield "sealed", ("sealed" in signed) == sent["sealed"]
        for gate, entries in scored_items(record, result, index).items():
            yield (
                f"{gate} items",
                [entry["itemId"] for entry in entries] == [each["id"] for each in paper[gate]["items"]],
            )
            yield f"{gate}Score", adds_up(entries, signed[gate]["score"] if study else signed[f"{gate}Score"])
