from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from aioq.errors import Invalid
from aioq.formats.periods import ATTEMPT_LIFETIME
from aioq_common.periodic import clock_watch, periodic
from evaluation.models import Attempt
from evaluation.rotation import rotate_all
from evaluation.statistics.exposure import tally_exposure
from evaluation.statistics.items import count_submissions
from evaluation.studies.allowance import forget_sealed_starts

ADDRESS_RETENTION = timedelta(days=30)
BATCH = 1000
UNSETTLED = "The clock has not yet run for an hour since a start or a jump."


@periodic
def rotate_pools() -> str:
    settled = clock_watch.settled()
    try:
        lines = rotate_all("rotation", by_age=settled)
    except Invalid as refusal:
        return str(refusal)
    return " ".join(lines if settled else [*lines, f"Rotation by age waits. {UNSETTLED}"])


@periodic
def update_statistics() -> str:
    return f"Went through {count_submissions()} new submissions."


@periodic
def forget_addresses() -> str:
    if not clock_watch.settled():
        return f"Waiting. {UNSETTLED}"
    forget_sealed_starts(timezone.now())
    tally_exposure()
    due = Attempt.objects.filter(
        closed=False, tallied=True, created_at__lte=timezone.now() - ATTEMPT_LIFETIME - ADDRESS_RETENTION
    )
    total = 0
    while batch := list(due.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            attempts = Attempt.objects.filter(pk__in=batch, closed=False)
            total += attempts.filter(submission=None).update(email="", contact="")
            attempts.update(closed=True)
    return f"Removed the addresses from {total} unused attempts."
