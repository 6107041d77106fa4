"""Error responses: JSON for the API, and pages for rate limits and outages."""

import logging
import sys
from typing import Any

import orjson
from csp.utils import build_policy
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults
from rest_framework.exceptions import APIException

from aioq import errors
from aioq_common.languages.catalogs import in_language
from aioq_site.configuration import logs
from aioq_site.http import cors
from aioq_site.http.language import page_language
from aioq_site.operations import disk

logger = logging.getLogger(__name__)

DATA_PATHS = ("/api/", "/content/", "/.well-known/", "/healthz", "/readyz")
# The API's paths that pages offer as downloads.
EXPORT_PATHS = ("/api/certifications/registry.csv", "/api/certifications/registry.jsonl")
STATUSES = {
    errors.Invalid: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.TimedOut: 408,
    errors.AttemptUsed: 410,
    errors.AttemptExpired: 410,
    errors.TooLarge: 413,
    errors.RateLimited: 429,
    errors.Unavailable: 503,
}


def _is_data_path(path: str) -> bool:
    return path.startswith(DATA_PATHS) and path != "/api/docs"


def is_data(request: HttpRequest) -> bool:
    """Whether the path is the API's, and so needs no session."""
    return _is_data_path(request.path)


def is_program_path(path: str) -> bool:
    return _is_data_path(path) or path == "/mcp"


def domain_error(error: BaseException | None) -> errors.AioqError | None:
    """What to tell the client, or None for a bug."""
    if isinstance(error, OperationalError | InterfaceError):
        cause = error.__cause__ or error
        logger.error("The database failed: %s %s", type(cause).__name__, logs.error_code(cause) or "")
        if logs.error_code(cause) in disk.FULL_CODES:
            return disk.database_is_full()
        return errors.Unavailable("The registry's database is not answering. Try again shortly.")
    return error if isinstance(error, errors.AioqError) else None


def _json(document: dict[str, Any], status: int) -> HttpResponse:
    return HttpResponse(orjson.dumps(document), content_type="application/json", status=status)


def error_response(error: errors.AioqError) -> HttpResponse:
    response = _json(error.document(), STATUSES[type(error)])
    if isinstance(error, errors.RateLimited | errors.Unavailable):
        response["Retry-After"] = error.retry_after
    if isinstance(error, errors.Unauthenticated):
        response["WWW-Authenticate"] = "Bearer"
    return response


def api_error(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """DRF's own refusals. It raises any other error again, and the middleware answers that."""
    if isinstance(error, APIException):
        return _json({"error": error.default_code, "message": str(error.detail)}, error.status_code)
    return None


def come_back_later(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """The 429 or 503 that an error amounts to, if it does."""
    refusal = domain_error(error)
    if not isinstance(refusal, errors.RateLimited | errors.Unavailable):
        return None
    return error_response(refusal) if is_program_path(request.path) else _refusal_page(refusal, request)


def early_refusal(request: HttpRequest, error: errors.AioqError) -> HttpResponse:
    """For a request that met no page middleware. A browser that followed a page's link or form is shown a page."""
    from_a_page = request.path in EXPORT_PATHS or not is_program_path(request.path)
    in_a_browser = request.headers.get("Accept", "").startswith("text/html")
    if not (from_a_page and in_a_browser and STATUSES[type(error)] in (408, 429, 503)):
        response = error_response(error)
        if is_data(request):
            cors.allow_any_origin(request, response)
        return response
    with in_language(page_language(request)):
        response = _refusal_page(error)
    response["Content-Security-Policy"] = build_policy()
    return response


def _refusal_page(error: errors.AioqError, request: HttpRequest | None = None) -> HttpResponse:
    status, seconds = STATUSES[type(error)], getattr(error, "retry_after", None)
    # A 503 is drawn without the request, whose user is in a database that may be down.
    page = render_to_string(f"{status}.html", {"retry_after": seconds}, request if status == 429 else None)
    return HttpResponse(page, status=status, headers={"Retry-After": seconds} if seconds else None)


def too_many_requests(request: HttpRequest) -> HttpResponse | None:
    """For allauth, whose limits count by the minute."""
    return come_back_later(request, errors.RateLimited(60))


def wrong_host() -> HttpResponse:
    return error_response(errors.Invalid("This registry is not served under that name. See AIOQ_PUBLIC_URL."))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_data(request):
        return error_response(errors.Invalid("The request is malformed, or has too many parameters."))
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_data(request):
        return error_response(errors.NotFound("No such path. /api/openapi.json lists them; none ends in a slash."))
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    # A service can also fail in a middleware, such as the one that saves the session.
    if is_data(request):
        failure = {"error": "server_error", "message": "The registry failed to answer."}
        return come_back_later(request, sys.exception()) or _json(failure, 500)
    with in_language(page_language(request)):
        return come_back_later(request, sys.exception()) or defaults.server_error(request)
