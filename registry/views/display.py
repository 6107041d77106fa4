"""Scores, dates and list rows as the pages, the badge and the feed word them."""

from datetime import UTC, date, datetime
from functools import lru_cache

from django.utils import dateformat
from django.utils.translation import get_language, pgettext

from aioq.formats import canonical, records
from aioq.formats.canonical import Document

KINDS = {records.REPORT: "Score report", records.STUDY: "Study", records.CERTIFICATE: "Legacy certificate"}


def score(value: float) -> str:
    return f"{value:.4f}"


def moment(value: datetime | str) -> datetime:
    return value.astimezone(UTC) if isinstance(value, datetime) else canonical.moment(value)


def day(value: datetime | str) -> str:
    return _day(moment(value).date(), get_language())


@lru_cache(maxsize=4096)
def _day(when: date, language: str) -> str:
    return dateformat.format(when, pgettext("date format", "j M Y"))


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
