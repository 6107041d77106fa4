"""One allowance for each client and kind of request, whichever door it comes through."""

import math
import time
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from aioq.errors import RateLimited, Unavailable
from aioq_site.clients import client_network
from aioq_site.environment import parse_rate
from aioq_site.local_cache import LocalCache

# Reads that cost more than most, by URL name: the methods that count, and the allowance that they use.
COSTLY_READS = {
    "verify": (("POST",), "verify"),
    "export-csv": (("GET", "HEAD"), "export"),
    "export-jsonl": (("GET", "HEAD"), "export"),
}
_without_redis = LocalCache("costly-reads", {})


def _count(cache: Any, request: HttpRequest, scope: str, rate: str) -> None:
    allowed, seconds = parse_rate(rate)
    now = time.time_ns() // 1_000_000
    uses, ends = cache.count(f"{scope}:{client_network(request.META['REMOTE_ADDR'])}", now, seconds * 1000)
    if uses > allowed:
        raise RateLimited(math.ceil((ends - now) / 1000))


def spend(request: HttpRequest, scope: str) -> None:
    _count(caches["default"], request, scope, settings.AIOQ_RATE_LIMIT)


def spend_on_costly_read(request: HttpRequest) -> None:
    name = request.resolver_match and request.resolver_match.view_name
    methods, scope = COSTLY_READS.get(name or "", ((), ""))
    if request.method in methods:
        try:
            _count(caches["default"], request, scope, settings.AIOQ_READ_RATE_LIMIT)
        except Unavailable:
            # Reading outlives Redis: until it is back, each process counts for itself.
            _count(_without_redis, request, scope, settings.AIOQ_READ_RATE_LIMIT)


class Throttle(BaseThrottle):
    """Limits the POSTs of a view that has a `throttle_scope`."""

    def allow_request(self, request: Request, view: object) -> bool:
        if request.method == "POST" and (scope := getattr(view, "throttle_scope", None)):
            spend(request._request, scope)
        return True
