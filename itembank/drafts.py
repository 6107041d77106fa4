"""Writing and deleting items that are not published. The pack's lock keeps a publication from coming between."""

from collections.abc import Collection

from django.db import transaction

from aioq.errors import Invalid, Problem
from aioq_common import events
from itembank.files.storing import store_items
from itembank.locks import lock_pack, locked_items
from itembank.models import BankItem, Gate, GateASlot, Pack, Status


@transaction.atomic
def save_drafts(
    pack_id: str, items: Collection[BankItem], actor: str
) -> tuple[dict[str, str], dict[str, list[Problem]]]:
    """Saves new and changed items as drafts: all of them, or none if any has problems.

    Returns, by id, whether each was "added", "updated" or "unchanged", and the problems.
    """
    pack = lock_pack(pack_id)
    changes, problems = store_items({item.bank_id: item for item in items}, actor, Status.DRAFT)
    changes = {item.bank_id: changes.get(item.bank_id, "unchanged") for item in items}
    if problems:
        transaction.set_rollback(True)
        return changes, problems
    added = [bank_id for bank_id, change in changes.items() if change == "added"]
    events.record(actor, "add draft", added)
    events.record(actor, "change draft", [bank_id for bank_id, change in changes.items() if change == "updated"])
    _join_first_set(pack, [item.bank_id for item in items if item.gate == Gate.A and item.bank_id in added])
    return changes, {}


def _join_first_set(pack: Pack, bank_ids: list[str]) -> None:
    """Until a version is published there is nothing to swap, so new Gate A items go straight into its set."""
    if bank_ids and (version := pack.current_version()) and not version.epochs.exists():
        items = pack.items.filter(bank_id__in=bank_ids).only("pk").order_by("pk")
        GateASlot.objects.bulk_create(GateASlot(version=version, item=item) for item in items)


@transaction.atomic
def delete_items(bank_ids: Collection[str], actor: str) -> None:
    items = locked_items(bank_ids).only("bank_id", "status")
    if frozen := [Problem(item.bank_id, "is published, and stays on record") for item in items if item.frozen]:
        raise Invalid("Nothing was deleted.", frozen)
    items.delete()
    events.record(actor, "delete", bank_ids)
