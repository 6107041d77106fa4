"""Scores, dates and list rows as the pages, the badge and the feed word them."""

from datetime import UTC, datetime

from aioq.formats import canonical, records
from aioq.formats.canonical import Document

KINDS = {records.REPORT: "Score report", records.STUDY: "Study", records.CERTIFICATE: "Legacy certificate"}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def score(value: float) -> str:
    return f"{value:.4f}"


def moment(value: datetime | str) -> datetime:
    return value.astimezone(UTC) if isinstance(value, datetime) else canonical.moment(value)


def day(value: datetime | str) -> str:
    when = moment(value)
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}"


def row(summary: Document) -> Document:
    """A summary as flat, ready text."""
    identity = {"id": summary["certId"], "kind": KINDS[summary["documentType"]]}
    if "sha256" in summary:
        return identity | {"hidden": True, "status": "withdrawn"}
    legacy = summary["documentType"] == records.CERTIFICATE
    return identity | {
        "hidden": False,
        "legacy": legacy,
        "study": summary["documentType"] == records.STUDY,
        "model": summary["modelName"],
        "version": summary["modelVersion"],
        "operator": summary["operator"]["name"],
        "domain": summary["verifiedDomain"],
        "registered": summary["trustLevel"] == "registered",
        "pack": summary["packId"],
        "gate_a": score(summary["score"]),
        "gate_b": "" if legacy else score(summary["gateBScore"]),
        "issued": day(summary["issuedAt"]),
        "status": summary["effectiveStatus"],
    }


def span(low: float, high: float) -> dict[str, float]:
    """A stretch of the scale, cut off at 0 and 1."""
    low, high = max(low, 0), min(high, 1)
    return {"low": low, "high": high, "width": high - low}
