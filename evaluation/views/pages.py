"""The home page, the guide, and an operator's own measurements."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from aioq.errors import Invalid
from aioq.scoring.bands import DEFAULT_MARGIN
from aioq.scoring.vocabulary import ANSWER_FORMATS, vocabulary_document
from evaluation.api.descriptions import LIMITS, rate_limit
from evaluation.attempts.history import own_attempts
from itembank.banks import default_pack
from itembank.models import Pack
from operators.models import User
from registry.search.listing import registry_page
from registry.views import display


def _examples() -> dict[str, Any]:
    """What a sample command needs in order to work on this deployment."""
    measurable = list(Pack.objects.filter(epoch__measurable=True).values_list("pk", flat=True))
    pack = default_pack()
    return {"pack": pack if pack in measurable or not measurable else measurable[0], "measurable": bool(measurable)}


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    rows = [display.row(summary) for summary in registry_page({"limit": 6})["results"]]
    return render(request, "home.html", _examples() | {"rows": rows})


@require_safe
def guide(request: HttpRequest) -> HttpResponse:
    context = {
        "limits": LIMITS,
        "rate_limit": rate_limit(),
        "formats": ANSWER_FORMATS,
        "vocabulary": vocabulary_document(),
        "margin": DEFAULT_MARGIN,
    }
    return render(request, "guide.html", _examples() | context)


def _cut(text: str, length: int) -> str:
    """As `truncatechars`, which is slow enough to show in two lists of 100 reports."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


@require_safe
@never_cache
@login_required
def measurements(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    try:
        page = own_attempts(request.user, {"limit": 100, "cursor": request.GET.get("cursor")}, request.path)
    except Invalid:
        return redirect("measurements")
    attempts = page["results"]
    rows = [display.row(attempt["report"]) for attempt in attempts if attempt["report"]]
    context = {
        "open": [attempt for attempt in attempts if attempt["status"] == "open"],
        "expired": [attempt for attempt in attempts if attempt["status"] == "expired"],
        "rows": rows,
        "comparable": [
            (row["id"], f"{_cut(row['model'], 30)} {_cut(row['version'], 14)} · {row['id']}")
            for row in rows
            if not row["hidden"] and not row["study"]
        ],
        "next": page["next"],
    }
    return render(request, "me/measurements.html", _examples() | context)
