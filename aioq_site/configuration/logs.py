"""Logs as JSON lines on standard error.

Paths, queries and exception texts can hold anything that a user sent or a row contains, so a line never
has them: it names the route, and an exception's type and frames.
"""

import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson
from django.http import HttpRequest

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
_access = logging.getLogger("aioq_site.access")
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
# For what libraries put in their own messages: a word with an address, a URL's password, a token or an account link.
_SECRET = re.compile(r"@|%40|att_|aio_[tk]_|/accounts/")


def log_request(request: HttpRequest, status: int, seconds: float) -> None:
    fields = {
        "method": request.method if request.method in _METHODS else None,
        "route": request.resolver_match and f"/{request.resolver_match.route}",
        "status": status,
        "ms": round(seconds * 1000, 1),
        "client": request.META["REMOTE_ADDR"],
    }
    _access.info("request", extra={"access_fields": fields})


def error_code(error: BaseException) -> str | None:
    """The database's own name for a failure."""
    return getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)


def _causes(error: BaseException | None) -> list[dict[str, Any]]:
    causes: list[dict[str, Any]] = []
    while error and len(causes) < 5:
        frames = traceback.walk_tb(error.__traceback__)
        causes.append(
            {
                "type": f"{type(error).__module__}.{type(error).__qualname__}",
                "code": error_code(error),
                "frames": [f"{at.f_globals.get('__name__')}:{line} {at.f_code.co_name}" for at, line in frames],
            }
        )
        error = error.__cause__ or error.__context__
    return causes


class JSONFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "access_fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            message, fields = type(error).__name__, {"errors": _causes(error)}
        elif hasattr(record, "request"):
            message = "Refused a request."
        else:
            # The database puts a row's values on the lines after the first.
            words = record.getMessage().strip().partition("\n")[0].split()
            message = " ".join("[removed]" if _SECRET.search(word) else word for word in words)
        line = {
            "time": datetime.now(UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "requestId": request_id.get(),
            "message": message.encode(errors="replace").decode(),
        }
        return orjson.dumps(line | fields).decode()


def has_exception(record: logging.LogRecord) -> bool:
    """Django reports every 4xx and 5xx, which the request's own line already does."""
    return bool(record.exc_info)
