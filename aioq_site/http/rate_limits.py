"""One allowance for each client and kind of request, shared by HTTP and MCP."""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest
from django_ratelimit.core import get_usage
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from aioq.errors import RateLimited, Unavailable
from aioq_site.http.client_address import client_network

# Reads that cost more than most, by URL name: the methods that count, and the allowance that they use.
COSTLY_READS = {
    "verify": (("POST",), "verify"),
    "export-csv": (("GET", "HEAD"), "export"),
    "export-jsonl": (("GET", "HEAD"), "export"),
}


def spend(request: HttpRequest, scope: str, rate: str = "", cost: int = 1) -> None:
    """A request that costs more than the whole allowance uses all of it."""
    for spent in range(1, cost + 1):
        usage = get_usage(request, group=scope, key=_client, rate=rate or settings.AIOQ_RATE_LIMIT, increment=True)
        if usage["should_limit"]:
            # The window includes its last second.
            raise RateLimited(max(usage["time_left"], 0) + 1)
        if spent == usage["limit"]:
            break


def _client(scope: str, request: HttpRequest) -> str:
    return client_network(request.META["REMOTE_ADDR"])


def spend_on_costly_read(request: HttpRequest) -> None:
    name = request.resolver_match and request.resolver_match.view_name
    methods, scope = COSTLY_READS.get(name or "", ((), ""))
    if request.method in methods:
        # Reading outlives Redis, uncounted.
        with suppress(Unavailable):
            spend(request, scope, settings.AIOQ_READ_RATE_LIMIT)


class Throttle(BaseThrottle):
    """Limits the POSTs of a view that has a `throttle_scope`. Each uses one of that allowance, or `throttle_cost`."""

    def allow_request(self, request: Request, view: object) -> bool:
        if request.method == "POST" and (scope := getattr(view, "throttle_scope", None)):
            spend(request._request, scope, cost=getattr(view, "throttle_cost", 1))
        return True
