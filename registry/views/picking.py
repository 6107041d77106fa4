"""Picking two reports from any list, to compare them. The picks are in the address, so they survive paging."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from aioq.formats import records

MAX_PICKS = 100


def picked(request: HttpRequest) -> list[str]:
    ids = filter(records.CERT_ID.fullmatch, request.GET.getlist("pick")[:MAX_PICKS])
    return list(dict.fromkeys(map(str.upper, ids)))


def compares_two_picks(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def list_or_comparison(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if len(picks := picked(request)) == 2:
            # Lists run from the newest, and a comparison reads best from the older to the newer.
            newer, older = picks
            return redirect(f"/compare?a={older}&b={newer}")
        return view(request, **arguments)

    return list_or_comparison
