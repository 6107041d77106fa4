"""A record as a row of a page's list."""

from urllib.parse import quote

from django.utils import timezone

from aioq.formats import records
from aioq.formats.canonical import Document
from registry import caveats
from registry.documents import summary
from registry.models import Record, time_of
from registry.search.columns import had_context, language_of
from registry.views import display, findings


def row_of(record: Record) -> Document:
    """Its summary, its caveats, and what tells two runs of one model apart."""
    row = display.row(summary(record, timezone.now()))
    if record.hidden or record.kind == records.CERTIFICATE:
        return row
    blank = caveats.blank_share(record.signed)
    return {
        **row,
        "blank": round(100 * blank) if blank >= caveats.MUCH else 0,
        "baseline": caveats.is_baseline(records.model_of(record.signed)),
        "finding": findings.finding(record.signed) if record.kind == records.STUDY else None,
        "pickable": record.kind == records.REPORT,
        "context": had_context(record.signed),
        "language": language_of(record.signed),
        "time": f"{time_of(record.pk):%H:%M}",
    }


def scores_text(row: Document) -> str:
    """For the badge and the feed. A study has what its page leads with."""
    if row["legacy"]:
        return row["gate_a"]
    if not (found := row["finding"]):
        return f"Gate A {row['gate_a']} · Gate B {row['gate_b']}"
    part, figures = "Sealed" if found["sealed"] else "Gate B", found.get("difference") or found["estimate"]
    interval = f"({figures['low']} to {figures['high']})"
    if "score" in figures:
        return f"{part} {figures['score']} {interval}"
    return f"{part} difference {'not shown' if figures['verdict'] == 'not-shown' else figures['delta']} {interval}"


def caveats_text(row: Document) -> str:
    """What parts/caveats.html shows, for the badge and the feed."""
    if row["legacy"]:
        return ""
    paired = row["finding"] and row["finding"]["design"] == "context"
    applies = {
        f"{row['blank']}% unanswered or unreadable": row["blank"],
        "baseline": row["baseline"],
        "without and with context" if paired else "with context": row["context"],
    }
    return ", ".join(filter(applies.get, applies))


def model_path(name: str) -> str:
    # A browser would drop a name of dots, and a final slash is redirected away. A space changes no name.
    return "/models/" + quote(f"{name} " if name.endswith("/") or not name.strip(".") else name, safe="")
