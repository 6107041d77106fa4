"""Keeping a restored reserve out of the sealed pool: any of it may have been served openly after the backup."""

from django.db import transaction

from aioq_common import events
from aioq_common.models import Event
from itembank.locks import lock_pack
from itembank.models import BankItem, Gate, Placement, Status
from itembank.publishing.reserve import UNPLACED

KEEP_OPEN, ALLOW_SEALING = "keep open", "allow sealing"
_WAITING = {"gate": Gate.B, "from_starter": False, "status__in": [Status.DRAFT, Status.APPROVED]}


@transaction.atomic
def keep_reserves_open(actor: str, reason: str) -> None:
    unused = BankItem.objects.filter(placement=UNPLACED, **_WAITING)
    events.record(actor, KEEP_OPEN, unused.values_list("bank_id", flat=True), reason)
    unused.update(placement=Placement.OPEN)


def kept_open(pack_id: str) -> dict[str, str]:
    """The unpublished variants that only a restore keeps from being sealed, each with the words on that restore."""
    waiting = BankItem.objects.filter(pack=pack_id, placement=Placement.OPEN, **_WAITING).values("bank_id")
    history = Event.objects.filter(subject__in=waiting, action__in=[KEEP_OPEN, ALLOW_SEALING]).order_by("pk")
    latest = {event.subject: event for event in history}
    return {bank_id: event.detail for bank_id, event in latest.items() if event.action == KEEP_OPEN}


@transaction.atomic
def allow_sealing(pack_id: str, actor: str) -> str:
    pack = lock_pack(pack_id)
    if not (ids := list(kept_open(pack.pk))):
        return f"No restore keeps a variant of {pack} from being sealed."
    pack.items.filter(bank_id__in=ids).update(placement=UNPLACED)
    events.record(actor, ALLOW_SEALING, ids)
    return f"Restored variants of {pack} that can be sealed again: {len(ids):,}."
