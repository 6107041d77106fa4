"""The registry's list, and the compare page."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from aioq.errors import Invalid, NotFound
from aioq.formats import records
from aioq.formats.canonical import Document
from aioq.scoring.bands import GATES
from registry import documents
from registry.models import Record
from registry.search.listing import registry_page
from registry.views import display, record_ids

FILTERS = ("q", "pack", "documentType", "status", "trustLevel")
CHOICES = (
    ("documentType", "Type", display.KINDS),
    ("status", "Status", {status: status.capitalize() for status in records.STATUSES}),
    ("trustLevel", "Trust level", {"anonymous": "Anonymous", "registered": "Registered"}),
)


def row_of(record: Record) -> Document:
    return display.row(documents.summary(record, timezone.now()))


@require_safe
def registry(request: HttpRequest) -> HttpResponse:
    filters = {name: value for name in FILTERS if (value := request.GET.get(name, "").strip())}
    if cert_id := record_ids.id_in(filters.get("q", "")):
        with suppress(NotFound):
            return redirect(documents.find_record(cert_id))
    context: dict[str, Any] = {
        "q": filters.get("q", ""),
        "pack": filters.get("pack", ""),
        "selects": [(name, label, options, filters.get(name, "").lower()) for name, label, options in CHOICES],
        "query": f"?{urlencode(filters)}" if filters else "",
        "unknown_id": cert_id,
    }
    try:
        page = registry_page(request.GET, request.path)
    except Invalid as error:
        return render(request, "registry/list.html", context | {"problems": error.problems}, status=400)
    context |= {"rows": [display.row(summary) for summary in page["results"]], "page": page}
    return render(request, "registry/list.html", context)


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    given = {side: request.GET.get(side, "").strip() for side in "ab"}
    found, unknown = {}, []
    for side in filter(given.get, given):
        try:
            found[side] = record_ids.look_up(given[side])
        except NotFound:
            unknown.append(side)
    context = {"given": given, "unknown": unknown} | (_comparison(**found) if len(found) == 2 else {})
    return render(request, "registry/compare.html", context, status=404 if unknown else 200)


def _comparison(a: Record, b: Record) -> dict[str, Any]:
    verdicts: Document = documents.compare_records(a, b)
    context: dict[str, Any] = {"a": row_of(a), "b": row_of(b), "reason": verdicts["gateA"].get("reason")}
    if verdicts["gateA"]["delta"] is None:
        return context
    gates = []
    for gate in GATES:
        first, second, verdict = a.signed[f"{gate}Score"], b.signed[f"{gate}Score"], verdicts[gate]
        figures = {"letter": gate[-1], "a": first, "b": second, "gap": abs(verdict["delta"])}
        gates.append(verdict | figures | {"span": display.span(first - verdict["margin"], first + verdict["margin"])})
    scores = [{entry["article"]: entry["score"] for entry in record.signed["perProvision"]} for record in (a, b)]
    provisions = [(article, scores[0].get(article), scores[1].get(article)) for article in scores[0] | scores[1]]
    return context | {"gates": gates, "provisions": provisions, "reports": [a.signed, b.signed]}
