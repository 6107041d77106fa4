"""One allowance for each client and kind of request, whichever door it comes through."""

from django.conf import settings
from django.http import HttpRequest
from django_ratelimit.core import get_usage
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from aioq.errors import RateLimited


def spend(request: HttpRequest, scope: str) -> None:
    usage = get_usage(request, group=scope, key="ip", rate=settings.AIOQ_RATE_LIMIT, increment=True)
    if usage["should_limit"]:
        # The window includes its last second.
        raise RateLimited(max(usage["time_left"], 0) + 1)


class Throttle(BaseThrottle):
    """Limits the POSTs of a view that has a `throttle_scope`."""

    def allow_request(self, request: Request, view: object) -> bool:
        if request.method == "POST" and (scope := getattr(view, "throttle_scope", None)):
            spend(request._request, scope)
        return True
