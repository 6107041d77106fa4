from django.utils import timezone

from aioq_common.periodic import periodic
from registry.models import Record

BATCH = 1000


@periodic
def mark_outdated() -> str:
    due = Record.objects.filter(marked_outdated=False, until__lte=timezone.now()).order_by("until")
    total = 0
    # In batches, so that submissions never wait long for the database.
    while batch := list(due.values_list("pk", flat=True)[:BATCH]):
        total += Record.objects.filter(pk__in=batch, marked_outdated=False).update(marked_outdated=True)
    return f"Marked {total} records outdated."
