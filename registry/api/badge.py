"""A record's badge: what it is, its scores and its live status, in neutral colours."""

from django.http import HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from aioq.formats.identity import UNVERIFIED
from aioq_common.api import get_endpoint
from registry.documents import find_record
from registry.views.rows import caveats_text, row_of, scores_text

# The text is fitted to these widths, so the badge needs no font metrics.
_LETTER, _PADDING = 6.2, 8


@get_endpoint("getBadge", "registry", OpenApiTypes.STR, errors=(404,), media_type="image/svg+xml")
def badge(request: Request, certId: str) -> HttpResponse:
    """An image with the record's scores, its operator's domain and its live status. A hidden one's has the status."""
    row = row_of(find_record(certId))
    parts = [(row["kind"], "#26344a", "#fff")]
    if not row["hidden"]:
        parts += [(text, "#eef0f3", "#1b2330") for text in (scores_text(row), caveats_text(row)) if text]
        parts.append((f"by {row['domain']}" if row["domain"] else UNVERIFIED, "#e2e5eb", "#1b2330"))
    live = row["status"] in ("current", "valid")
    parts.append((row["status"], "#d5dae2", "#1b2330") if live else (row["status"], "#555b66", "#fff"))
    segments, x = [], 0
    for text, fill, ink in parts:
        length = round(len(text) * _LETTER)
        width = length + 2 * _PADDING
        segments.append({"text": text, "fill": fill, "ink": ink, "x": x, "width": width, "length": length})
        x += width
    context = {"segments": segments, "width": x, "padding": _PADDING, "label": ", ".join(part[0] for part in parts)}
    svg = render_to_string("registry/badge.svg", context)
    return HttpResponse(svg, content_type="image/svg+xml; charset=utf-8")
