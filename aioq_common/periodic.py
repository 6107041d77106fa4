"""What all periodic tasks share."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from celery import shared_task
from django.db import Error
from django.utils import timezone

from aioq.formats.periods import CLOCK_SKEW
from aioq_common.models import TaskRun

SETTLING_SECONDS = 3600


class ClockWatch:
    """Tells when the clock has run for an hour without a restart or a jump.

    A machine may start with a wrong clock and correct it soon after. So what time alone makes due, and cannot be
    undone, waits for that hour.
    """

    def __init__(self) -> None:
        self.since, self.offset = time.monotonic(), time.time() - time.monotonic()

    def settled(self) -> bool:
        elapsed = time.monotonic()
        offset, last_offset = time.time() - elapsed, self.offset
        self.offset = offset
        if abs(offset - last_offset) > CLOCK_SKEW.total_seconds():
            self.since = elapsed
        return elapsed - self.since >= SETTLING_SECONDS


clock_watch = ClockWatch()


def periodic(work: Callable[[], str]) -> Any:
    """Makes a Celery task of an idempotent function, and records what it says of its last run."""

    def record(outcome: str) -> None:
        TaskRun.objects.update_or_create(
            name=work.__name__, defaults={"finished_at": timezone.now(), "outcome": outcome}
        )

    @wraps(work)
    def task() -> str:
        try:
            outcome = work()
        except Exception as error:
            # Only its kind: moderators read this too, and a message may quote a variant. The database may be the fault.
            with suppress(Error):
                record(f"{TaskRun.FAILED} with {type(error).__name__}. The log has the details.")
            raise
        record(outcome)
        return outcome

    return shared_task(task)
