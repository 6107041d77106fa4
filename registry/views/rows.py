"""A record as a row of a page's list."""

from urllib.parse import quote

from django.utils import timezone

from aioq.formats import records
from aioq.formats.canonical import Document
from registry.documents import summary
from registry.models import Record, time_of
from registry.search.columns import had_context, language_of
from registry.views import display


def row_of(record: Record) -> Document:
    """Its summary, and what tells two runs of one model apart."""
    row = display.row(summary(record, timezone.now()))
    if record.hidden or record.kind == records.CERTIFICATE:
        return row
    return {
        **row,
        "pickable": record.kind == records.REPORT,
        "context": had_context(record.signed),
        "language": language_of(record.signed),
        "time": f"{time_of(record.pk):%H:%M}",
    }


def model_path(name: str) -> str:
    # A browser would drop a name of dots, and a final slash is redirected away. A space changes no name.
    return "/models/" + quote(f"{name} " if name.endswith("/") or not name.strip(".") else name, safe="")
