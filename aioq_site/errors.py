"""The one place where errors become HTTP."""

import logging
from typing import Any

import orjson
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults
from redis import RedisError
from rest_framework.exceptions import APIException

from aioq import errors

logger = logging.getLogger(__name__)

DATA_PATHS = ("/api/", "/content/", "/.well-known/")
STATUSES = {
    errors.Invalid: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.AttemptUsed: 410,
    errors.AttemptExpired: 410,
    errors.TooLarge: 413,
    errors.RateLimited: 429,
    errors.Unavailable: 503,
}


def domain_error(error: Exception) -> errors.AioqError | None:
    """What to tell the client, or None for a bug."""
    if isinstance(error, OperationalError | InterfaceError | RedisError):
        logger.error("A backing service failed: %s", type(error).__name__)
        return errors.Unavailable("A service that the registry needs is not answering. Try again shortly.")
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
    if refusal := domain_error(error):
        response = error_response(refusal)
    elif isinstance(error, APIException):
        response = _json({"error": error.default_code, "message": str(error.detail)}, error.status_code)
    else:
        return None
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(DATA_PATHS):
        return error_response(errors.Invalid("The request's host or query is not acceptable."))
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(DATA_PATHS):
        return error_response(errors.NotFound("No such path. /api/openapi.json lists them; none ends in a slash."))
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith(DATA_PATHS):
        return _json({"error": "server_error", "message": "The registry failed to answer."}, 500)
    return defaults.server_error(request)
