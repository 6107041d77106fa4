"""Holding a private pool back from attempts after a restore, until a curator has checked it.

Variants that were retired after the backup are active again, and their keys may be public by now. A hold is an event
and not a column, so that a restore can write it along with the rows of any version's backup.
"""

from django.apps.registry import Apps
from django.db import transaction
from django.db.models import QuerySet

from aioq_common import events
from aioq_common.models import Event
from itembank.locks import lock_pack
from itembank.models import Gate

HOLD, CONFIRM = "hold pool", "confirm pool"
ADVICE = (
    "Variants that were retired after the backup are in use again, and their keys may be public. Retire them again "
    "first. If you cannot tell which they were, retire all that the backup holds."
)


def pool_subject(pack_id: str) -> str:
    return f"pool of {pack_id}"


def latest_event(subject: object) -> QuerySet[Event]:
    return Event.objects.filter(subject=subject).order_by("-pk")[:1]


def hold_private_pools(apps: Apps, actor: str, reason: str) -> None:
    """`apps` has the models as the backup has them."""
    # Not only the pools in use: a reserve variant too may since have been served, retired and published.
    private = apps.get_model("itembank.BankItem").objects.filter(gate=Gate.B, from_starter=False)
    for pack_id in set(private.values_list("pack", flat=True)):
        apps.get_model("operators.Event").objects.create(
            actor=actor, action=HOLD, subject=pool_subject(pack_id), detail=reason
        )


def current_hold(pack_id: str) -> Event | None:
    return next((event for event in latest_event(pool_subject(pack_id)) if event.action == HOLD), None)


@transaction.atomic
def confirm_pool(pack_id: str, actor: str) -> str:
    pack = lock_pack(pack_id)
    if not current_hold(pack.pk):
        return f"The pool of {pack} is not waiting to be confirmed."
    events.record(actor, CONFIRM, [pool_subject(pack.pk)])
    return f"Confirmed the pool of {pack}. It is no longer held back from attempts."
