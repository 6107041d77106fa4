"""Moving drafts to the reserve, and choosing a version's Gate A set."""

from collections.abc import Collection, Sequence

from django.db import transaction

from aioq.errors import Invalid, Problem
from itembank.epochs import lock_packs_of
from itembank.models import BankItem, Gate, GateASlot, PackVersion, Status, new_salt
from operators import events


@transaction.atomic
def approve_items(bank_ids: Collection[str], actor: str) -> int:
    """Approves those that are drafts, and returns how many were."""
    drafts = [item for _, items in lock_packs_of(bank_ids) for item in items if item.status == Status.DRAFT]
    for item in drafts:
        item.status = Status.APPROVED
        item.salt = item.salt or (new_salt() if item.gate == Gate.B else "")
    BankItem.objects.bulk_update(drafts, ["status", "salt"], batch_size=200)
    events.record(actor, "approve", [item.bank_id for item in drafts])
    return len(drafts)


def set_gate_a(version: PackVersion, bank_ids: Sequence[str]) -> bool:
    """Replaces the set that the next publication takes. Returns whether it changed."""
    if [item.bank_id for item in version.gate_a()] == list(bank_ids):
        return False
    items = version.pack.items.filter(gate=Gate.A).in_bulk(bank_ids, field_name="bank_id")
    if strays := [Problem(id_, f"is not a Gate A item of {version.pack}") for id_ in bank_ids if id_ not in items]:
        raise Invalid("The Gate A set was not changed.", strays)
    version.slots.all().delete()
    GateASlot.objects.bulk_create(GateASlot(version=version, item=items[bank_id]) for bank_id in bank_ids)
    return True
