"""What all periodic tasks share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from celery import shared_task
from django.utils import timezone

from operators.models import TaskRun


def periodic(work: Callable[[], str]) -> Any:
    """Makes a Celery task of an idempotent function, and records what it says of its last run."""

    @wraps(work)
    def task() -> str:
        outcome = work()
        TaskRun.objects.update_or_create(
            name=work.__name__, defaults={"finished_at": timezone.now(), "outcome": outcome}
        )
        return outcome

    return shared_task(task)
