"""The page that compares two reports."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from aioq.errors import NotFound
from aioq.formats.canonical import Document
from aioq.scoring.bands import GATES
from registry import documents
from registry.models import Record
from registry.views import display, record_ids
from registry.views.rows import row_of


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
