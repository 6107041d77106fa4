"""Checking that what the registry returned is a signed report of this very paper."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from aioq.formats.answers import answers_sha256, responses_in
from aioq.formats.canonical import Document
from aioq.formats.periods import ATTEMPT_LIFETIME
from aioq.formats.records import REPORT, document_type, signature_fault
from aioq.formats.signatures import PublicKey
from aioq.scoring.bands import GATES
from aioq.verification.copies import adds_up


def report_fault(result: Document, paper: Document, submission: Document, keys: Mapping[str, PublicKey]) -> str | None:
    report = result.get("scoreReport")
    if not isinstance(report, dict) or document_type(report) != REPORT:
        return "The registry returned no score report. Its staff may have hidden the record since."
    if fault := signature_fault(report, keys):
        return fault
    try:
        differing = differences(report, result, paper, submission)
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return "It is signed, but it is not a complete score report."
    return f"It is signed, but is not of this run. It differs in: {', '.join(differing)}." if differing else None


def differences(report: Document, result: Document, paper: Document, submission: Document) -> list[str]:
    return [name for name, same in _agreements(report, result, paper, submission) if not same]


def _agreements(report: Document, result: Document, paper: Document, sent: Document) -> Iterator[tuple[str, bool]]:
    for name in ("modelName", "modelVersion"):
        yield name, report[name] == sent[name]
    yield "operator", all(report["operator"][name] == sent["operator"][name] for name in ("name", "url"))
    for name in ("packId", "packVersion"):
        yield name, report[name] == paper[name]
    # A registry of version 0.1 signs fewer conditions, and no hash of the answers.
    complete, signed = report["scorerVersion"] > 1, report["conditions"]["runner"]
    for name, value in sent["conditions"].items():
        if complete or name in signed:
            yield name, signed[name] == value
    if complete:
        served_ids = [item["id"] for gate in GATES for item in paper[gate]["items"]]
        yield "answersSha256", report["answersSha256"] == answers_sha256(responses_in(sent), served_ids)
    # A report never names its attempt. Its time, and the scores of this paper's own handles, tie the two.
    started = datetime.fromisoformat(paper["expiresAt"]) - ATTEMPT_LIFETIME
    yield "issuedAt", datetime.fromisoformat(report["issuedAt"]) >= started
    for gate in GATES:
        items, item_results = paper[gate]["items"], result[gate]["perItem"]
        yield f"{gate} items", [item_result["itemId"] for item_result in item_results] == [item["id"] for item in items]
        yield f"{gate}Score", adds_up(item_results, report[f"{gate}Score"])
