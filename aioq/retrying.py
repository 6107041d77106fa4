"""When to send a request again. The registry's client and the model's endpoint share this policy."""

import random
from collections.abc import Callable
from typing import Any, TypeVar

import tenacity

# Seconds before each retry of a fault.
PAUSES = (0.5, 1.0, 2.0, 4.0)
# The most seconds that one request spends waiting out rate limits.
MAX_WAIT = 3600

Result = TypeVar("Result")


class TryAgain(Exception):
    """A failure that may pass. After the last try, `result` is raised if it is an exception, and else returned."""

    def __init__(self, result: Any, retry_after: float = 0, *, rate_limited: bool = False) -> None:
        self.result, self.retry_after, self.rate_limited = result, retry_after, rate_limited


def with_retries(call: Callable[..., Result], on_wait: Callable[[TryAgain, float], None]) -> Callable[..., Result]:
    """`call`, plain or async, repeated while it raises TryAgain. `on_wait` is told the seconds of each pause."""
    return tenacity.retry(
        retry=tenacity.retry_if_exception_type(TryAgain),
        wait=_pause,
        stop=_gives_up,
        before_sleep=lambda state: on_wait(_failure(state), state.upcoming_sleep),
        retry_error_callback=_last_result,
    )(call)


def _failure(state: Any) -> TryAgain:
    return state.outcome.exception()


def _pause(state: tenacity.RetryCallState) -> float:
    pause = PAUSES[min(state.attempt_number, len(PAUSES)) - 1]
    # The pauses vary, so that requests which failed together do not return together.
    return max(_failure(state).retry_after, pause) + random.uniform(0, pause / 5)


def _gives_up(state: tenacity.RetryCallState) -> bool:
    if _failure(state).rate_limited:
        return state.idle_for + state.upcoming_sleep > MAX_WAIT
    return state.attempt_number > len(PAUSES)


def _last_result(state: tenacity.RetryCallState) -> Any:
    if isinstance(result := _failure(state).result, Exception):
        raise result
    return result
