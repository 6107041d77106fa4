from django.utils import timezone

from aioq.errors import Invalid
from aioq_common.free_space import empty_write_ahead_log
from aioq_common.periodic import clock_watch, periodic
from evaluation.attempts.erasure import clear_unused_attempts
from evaluation.references.building import drop_withdrawn_reports
from evaluation.rotation import rotate_all
from evaluation.statistics.exposure import tally_exposure
from evaluation.statistics.items import count_submissions
from evaluation.studies.allowance import forget_sealed_starts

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
    # Bands from version 0.1.0 may still hold withdrawn reports.
    drop_withdrawn_reports()
    return f"Went through {count_submissions()} new submissions."


@periodic
def forget_addresses() -> str:
    if not clock_watch.settled():
        return f"Waiting. {UNSETTLED}"
    forget_sealed_starts(timezone.now())
    tally_exposure()
    cleared = clear_unused_attempts(timezone.now())
    empty_write_ahead_log()
    return f"Removed the names and addresses from {cleared} unused attempts."
