"""A model's page, and what a record's page says of the same operator's other records."""

from functools import partial
from operator import itemgetter
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from aioq.errors import Invalid
from aioq.formats import records
from aioq.formats.canonical import Document
from aioq_common.paging import Page, Paging, Span, page_of
from aioq_common.validation import validated_query
from registry.documents import compare_records
from registry.models import Record, time_of
from registry.search import standing
from registry.search.columns import SCORE_UNITS, had_context, language_of
from registry.search.listing import records_page, same_model_and_operator
from registry.search.totals import Kind
from registry.views import display, plots
from registry.views.picking import compares_two_picks
from registry.views.rows import row_of

SHOWN_SERIES, SHOWN_SEALED, SHOWN_RECORDS = 4, 5, 10


def total_pages(
    request: HttpRequest, kind: Kind, subject: int | None, limit: int, **kept: str
) -> dict[str, Page[standing.Shelved]]:
    """The verified and the unverified side of a list. A link to an older page asks for one side only."""
    sides = {"true": "verified", "false": "unverified"}
    try:
        paging = validated_query(Paging, {"cursor": request.GET.get("cursor"), "limit": limit})
    except Invalid as error:
        raise Http404 from error
    asked = request.GET.get("verified", "")
    return {
        name: page_of(partial(standing.shelved, kind, subject, side == "true"), paging | kept | {"verified": side}, "")
        for side, name in sides.items()
        if side == asked or asked not in sides
    }


@require_safe
@compares_two_picks
def model(request: HttpRequest, name: str) -> HttpResponse:
    try:
        newest = records_page({"model": name, "limit": SHOWN_RECORDS}).rows if name.strip() else []
    except Invalid:
        newest = []
    if not newest:
        return render(request, "registry/unknown_model.html", {"name": name[:120]}, status=404)
    key, rows = newest[0].model_key, list(map(row_of, newest))
    sealed = standing.shelved("sealed", key, True, Span(), SHOWN_SEALED)
    context: dict[str, Any] = {"name": rows[0]["model"], "rows": rows}
    context["sealed"] = [sealed_score(each.record) for each in sealed]
    for side, page in total_pages(request, "series", key, SHOWN_SERIES).items():
        series = sorted(map(_series, page.rows), key=itemgetter("pack", "version"))
        context[side] = {"page": page, "series": series}
    return render(request, "registry/model.html", context)


def _series(shelved: standing.Shelved) -> Document:
    total, record = shelved
    signed = record.signed
    keys, *scores = zip(*standing.newest_points(record) or [(record.pk, record.gate_a, record.gate_b)], strict=True)
    figures = (("A", total.sum_a, total.low_a, total.high_a), ("B", total.sum_b, total.low_b, total.high_b))
    return {
        "version": records.model_of(signed)["modelVersion"],
        "pack": record.pack_id,
        "pack_version": signed["packVersion"],
        "scorer": str(signed["scorerVersion"]),
        "epoch": str(signed["conditions"]["bankEpoch"]),
        "study": record.kind == records.STUDY,
        "context": had_context(signed),
        "language": language_of(signed),
        "count": total.count,
        "plotted": len(keys),
        "gates": [
            (letter, *(display.score(value / SCORE_UNITS) for value in (summed / total.count, low, high)))
            for letter, summed, low, high in figures
        ],
        "dots": [plots.dots(keys, [score / SCORE_UNITS for score in gate]) for gate in scores],
        "first": display.day(time_of(keys[-1])),
        "last": display.day(time_of(keys[0])),
    }


def sealed_score(study: Record) -> Document:
    estimate = records.model_of(study.signed)["sealed"]
    figures = {name: estimate[name] for name in ("score", "low", "high")}
    shown = {name: f"{value:.2f}" for name, value in figures.items()}
    return {**row_of(study), **shown, "plot": plots.interval(*figures.values())}


def same_operator(record: Record) -> dict[str, Any]:
    """For a record's page, so that a best of ten shows."""
    others = same_model_and_operator(record, SHOWN_RECORDS + 1)
    sealed = standing.sealed_studies([record]).get(record.pk)
    return {
        "model_name": records.model_of(record.signed)["modelName"],
        "has_owner": bool(record.owner),
        "others": [{**row_of(other), "comparable": _comparable(record, other)} for other in others[:SHOWN_RECORDS]],
        "more_others": len(others) > SHOWN_RECORDS,
        "other_runs": standing.other_runs(record),
        "sealed_study": sealed_score(sealed) if sealed and sealed != record else None,
    }


def _comparable(a: Record, b: Record) -> bool:
    """On at least one gate."""
    if a.kind == b.kind == records.REPORT and a.series and a.series == b.series:
        return True
    verdicts = compare_records(a, b)
    return any(gate["verdict"] != "not-comparable" for gate in (verdicts["gateA"], verdicts["gateB"]))
