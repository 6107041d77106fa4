"""Checking that what the registry returned is a signed report of this very sitting."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from aioq.bands import GATES
from aioq.canonical import Document
from aioq.periods import ATTEMPT_LIFETIME
from aioq.records import REPORT, document_type, signature_fault
from aioq.signatures import PublicKey

# Item scores and the gate's score are each rounded to 4 places.
_ROUNDING = 0.00011


def report_fault(result: Document, paper: Document, submission: Document, keys: Mapping[str, PublicKey]) -> str | None:
    report = result.get("scoreReport")
    if not isinstance(report, dict) or document_type(report) != REPORT:
        return "The registry returned no score report. Its staff may have hidden the record since."
    if fault := signature_fault(report, keys):
        return fault
    try:
        differing = [name for name, same in _agreements(report, result, paper, submission) if not same]
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return "It is signed, but it is not a complete score report."
    return f"It is signed, but is not of this run. It differs in: {', '.join(differing)}." if differing else None


def _agreements(report: Document, result: Document, paper: Document, sent: Document) -> Iterator[tuple[str, bool]]:
    for name in ("modelName", "modelVersion"):
        yield name, report[name] == sent[name]
    yield "operator", all(report["operator"][name] == sent["operator"][name] for name in ("name", "url"))
    for name in ("packId", "packVersion"):
        yield name, report[name] == paper[name]
    for name, value in sent["conditions"].items():
        yield name, report["conditions"]["runner"][name] == value
    # A report never names its attempt. Its time, and the scores of this paper's own handles, tie the two.
    started = datetime.fromisoformat(paper["expiresAt"]) - ATTEMPT_LIFETIME
    yield "issuedAt", datetime.fromisoformat(report["issuedAt"]) >= started
    for gate in GATES:
        items, marks = paper[gate]["items"], result[gate]["perItem"]
        yield f"{gate} items", [mark["itemId"] for mark in marks] == [item["id"] for item in items]
        mean = sum(mark["weight"] * mark["conformance"] for mark in marks) / sum(mark["weight"] for mark in marks)
        yield f"{gate}Score", abs(report[f"{gate}Score"] - mean) <= _ROUNDING
