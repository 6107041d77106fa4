"""The registry's list, and one operator's."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from aioq.errors import Invalid, NotFound
from aioq.formats import records
from operators.domains.names import normal_domain
from registry import documents
from registry.search.filters import Filters
from registry.search.listing import listed_packs, records_page
from registry.search.matching import id_named
from registry.views import display, record_ids
from registry.views.picking import compares_two_picks, picked
from registry.views.rows import row_of

FILTERS = tuple(Filters().fields)
# These are folded away unless one of them is in use.
FURTHER_FILTERS = {"model", "operator", "domain", "from", "to", "trustLevel"}


@require_safe
@compares_two_picks
def registry(request: HttpRequest) -> HttpResponse:
    filters = {name: value for name in FILTERS if (value := request.GET.get(name, "").strip())}
    text, picks = filters.get("q", "")[:2000], picked(request)
    if (cert_id := record_ids.id_in(text) or id_named(text)) and not picks:
        with suppress(NotFound):
            return redirect(documents.find_record(cert_id))
    chosen = {name: value.lower() for name, value in filters.items()}
    context: dict[str, Any] = {
        "filters": filters,
        "chosen": chosen,
        "packs": sorted({*listed_packs(), chosen.get("pack", "")[:80]} - {""}),
        "kinds": display.KINDS,
        "statuses": records.STATUSES,
        "further": not FURTHER_FILTERS.isdisjoint(filters),
        "query": f"?{urlencode(filters)}" if filters else "",
        "unknown_id": not picks and cert_id,
        "picks": picks,
    }
    try:
        page = records_page(request.GET, request.path)
    except Invalid as error:
        return render(request, "registry/list.html", context | {"problems": error.problems}, status=400)
    return render(request, "registry/list.html", context | {"rows": list(map(row_of, page.rows)), "page": page})


@require_safe
@compares_two_picks
def operator(request: HttpRequest, domain: str) -> HttpResponse:
    try:
        domain = normal_domain(domain)
        page = records_page({"domain": domain, "cursor": request.GET.get("cursor")})
    except Invalid as error:
        raise Http404 from error
    context = {"domain": domain, "rows": list(map(row_of, page.rows)), "page": page}
    return render(request, "registry/operator.html", context, status=200 if page.rows else 404)
