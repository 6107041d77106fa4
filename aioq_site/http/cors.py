"""Lets pages of any origin call the API. It reads no cookie, so such a page can do only what curl can."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

OWN_ACCOUNT = "/api/me/"
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST",
    # The wildcard does not cover Authorization.
    "Access-Control-Allow-Headers": "Authorization, Content-Type, *",
    "Access-Control-Max-Age": "86400",
}


def is_preflight(request: HttpRequest) -> bool:
    asks = request.method == "OPTIONS" and "HTTP_ACCESS_CONTROL_REQUEST_METHOD" in request.META
    return asks and not request.path.startswith(OWN_ACCOUNT)


def preflight_response() -> HttpResponse:
    return HttpResponse(status=204, headers=_PREFLIGHT)


def allow_any_origin(request: HttpRequest, response: HttpResponseBase) -> None:
    """Whether or not the request names an origin, so that a cache needs only one copy."""
    if not request.path.startswith(OWN_ACCOUNT):
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "*"
