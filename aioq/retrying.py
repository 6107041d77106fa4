"""When to send a request again. The registry's client and the model's endpoint share this policy."""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

import tenacity

# Seconds before each retry. The last is repeated.
PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 60.0)
# The most retries of one request after faults. Waits for a rate limit are not counted among them.
MAX_RETRIES = 4
# The most seconds that one request spends waiting out rate limits.
MAX_WAIT = 3600

Result = TypeVar("Result")


class TryAgain(Exception):
    """A failure that may pass. After the last try, `result` is raised if it is an exception, and else returned."""

    def __init__(self, result: Any, retry_after: float = 0, *, rate_limited: bool = False) -> None:
        self.result, self.retry_after, self.rate_limited = result, retry_after, rate_limited


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a Retry-After asks for, or 0. A date is held against the server's own clock."""
    value = headers.get("Retry-After", "")
    if re.fullmatch(r"\d+(\.\d+)?", value, re.ASCII):
        return float(value)
    return max(_http_time(value) - (_http_time(headers.get("Date", "")) or time.time()), 0)


def _http_time(text: str) -> float:
    try:
        return mktime_tz(parts) if (parts := parsedate_tz(text)) else 0
    except (ValueError, OverflowError):
        return 0


def with_retries(call: Callable[..., Result], on_wait: Callable[[TryAgain, float], None]) -> Callable[..., Result]:
    """`call`, plain or async, for one request: it is repeated while it raises TryAgain.

    `on_wait` is told the seconds of each pause.
    """
    # Rate limits and faults are counted apart, so that a long wait for the one leaves the retries for the other.
    failures: Counter[bool] = Counter()

    def pause(state: tenacity.RetryCallState) -> float:
        failure = _failure(state)
        seconds = PAUSES[min(failures[failure.rate_limited], len(PAUSES)) - 1]
        # The pauses vary, so that requests which failed together do not return together.
        return max(failure.retry_after, seconds) + random.uniform(0, seconds / 5)

    def gives_up(state: tenacity.RetryCallState) -> bool:
        return failures[False] > MAX_RETRIES or state.idle_for + state.upcoming_sleep > MAX_WAIT

    return tenacity.retry(
        retry=tenacity.retry_if_exception_type(TryAgain),
        after=lambda state: failures.update([_failure(state).rate_limited]),
        wait=pause,
        stop=gives_up,
        before_sleep=lambda state: on_wait(_failure(state), state.upcoming_sleep),
        retry_error_callback=_last_result,
    )(call)


def _failure(state: Any) -> TryAgain:
    return state.outcome.exception()


def _last_result(state: tenacity.RetryCallState) -> Any:
    if isinstance(result := _failure(state).result, Exception):
        raise result
    return result
