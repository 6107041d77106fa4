"""Domain errors. Each interface (HTTP, MCP, admin, commands) presents them in its own way."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from aioq.phrases import Phrase


class Problem(NamedTuple):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class AioqError(Exception):
    """A refusal whose message is safe to show and says what to do."""

    code = "error"
    # Set where `aioq.study` or `aioq.measure` ended early and left one.
    run_folder: Path | None = None

    def __init__(self, message: str, problems: Iterable[Problem] = (), **extra: Any) -> None:
        super().__init__(message)
        self.message = message
        self.problems = list(problems)
        self.extra = extra

    def __str__(self) -> str:
        return "\n  ".join([self.message, *map(str, self.problems)])

    def document(self) -> dict[str, Any]:
        details = {"details": [problem._asdict() for problem in self.problems]} if self.problems else {}
        return {"error": self.code, "message": self.message, **details, **self.extra}


class Invalid(AioqError):
    code = "invalid"


class Unauthenticated(AioqError):
    code = "unauthenticated"


class Forbidden(AioqError):
    code = "forbidden"


class NotFound(AioqError):
    code = "not_found"


class AttemptUsed(AioqError):
    code = "attempt_used"


class AttemptExpired(AioqError):
    code = "attempt_expired"


class TimedOut(AioqError):
    code = "timed_out"


class TooLarge(AioqError):
    code = "too_large"


class Unavailable(AioqError):
    code = "unavailable"
    retry_after = 30


class RateLimited(AioqError):
    code = "rate_limited"

    def __init__(self, retry_after: int, message: str = "") -> None:
        super().__init__(message or Phrase("Too many requests. Try again in %(seconds)s seconds.", seconds=retry_after))
        self.retry_after = retry_after


@contextmanager
def refusing_os_errors(what: str) -> Iterator[None]:
    """Refuses with `what` and the system's reason, as in "Cannot write out.csv: Permission denied"."""
    try:
        yield
    except OSError as error:
        raise Invalid(f"{what}: {error.strerror}.") from error
