"""The home page, the guide, and an operator's own measurements."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from aioq.errors import Invalid
from aioq.scoring.bands import DEFAULT_MARGIN
from aioq.scoring.vocabulary import ANSWER_FORMATS, vocabulary_document
from evaluation.api.descriptions import LIMITS, rate_limit
from evaluation.attempts.history import attempt_entry, attempts_page, still_open
from itembank.banks import default_pack
from itembank.models import Pack
from operators.models import User
from registry.search.listing import prominent_records
from registry.views.picking import compares_two_picks
from registry.views.rows import row_of

SHOWN_OPEN = 100


def _examples() -> dict[str, Any]:
    """What a sample command needs in order to work on this deployment."""
    measurable = list(Pack.objects.filter(epoch__measurable=True).values_list("pk", flat=True))
    pack = default_pack()
    return {"pack": pack if pack in measurable or not measurable else measurable[0], "measurable": bool(measurable)}


@require_safe
@compares_two_picks
def home(request: HttpRequest) -> HttpResponse:
    rows = list(map(row_of, prominent_records()))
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


@require_safe
@never_cache
@login_required
@compares_two_picks
def measurements(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    try:
        page = attempts_page(request.user, {"cursor": request.GET.get("cursor")})
    except Invalid:
        return redirect("measurements")
    now = timezone.now()
    waiting = [] if page.previous else still_open(request.user, now, SHOWN_OPEN + 1)
    shown = waiting[:SHOWN_OPEN]
    # Those for which the first page has no room stay in their places.
    shown += [attempt for attempt in page.rows if attempt.status(now) == "open" and attempt not in shown]
    context = {
        "open": [attempt_entry(attempt, now) for attempt in shown],
        "more_open": len(waiting) > SHOWN_OPEN,
        "expired": [attempt_entry(attempt, now) for attempt in page.rows if attempt.status(now) == "expired"],
        "rows": [row_of(attempt.submission.record) for attempt in page.rows if attempt.status(now) == "submitted"],
        "page": page,
    }
    return render(request, "me/measurements.html", _examples() | context)
