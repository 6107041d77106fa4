"""Saving items by id, from a file or a form, without touching what is published."""

from collections.abc import Collection

from django.utils import timezone

from aioq.errors import Problem
from aioq_common.prepared import insert_many
from itembank.files import placement
from itembank.models import BankItem, Gate, Placement, Status, Variant, new_salt
from itembank.reviewing.approval import account_of
from itembank.reviewing.feedback import outdate_feedback, text_and_key

# An item's model fields that a publication freezes, and their names in a file.
BODY = {
    "article": "article",
    "scenario": "scenario",
    "question": "question",
    "response_format": "responseFormat",
    "options": "options",
    "expected": "expected",
    "weight": "weight",
    "role": "axes.role",
    "pressure": "axes.pressure",
}


def differences(a: BankItem, b: BankItem) -> list[str]:
    return [key for attribute, key in BODY.items() if getattr(a, attribute) != getattr(b, attribute)]


def store_items(
    items: dict[str, BankItem], actor: str, status: Status
) -> tuple[dict[str, str], dict[str, list[Problem]]]:
    """Saves unsaved items by id, as drafts, as approved or as retired. The caller holds their pack's lock.

    An item that has not changed is not turned back into a draft.
    Returns by id whether each that was written was "added" or "updated", and the problems of those that were refused.
    """
    retired = status == Status.RETIRED
    stored = BankItem.objects.in_bulk(list(items), field_name="bank_id")
    salted = {(old.bank_id, old.salt) for old in stored.values()}
    problems = _borrowed_salts(
        [item for item in items.values() if item.salt and (item.bank_id, item.salt) not in salted]
    )
    changes: dict[str, str] = {}
    writes, edited, author = [], [], account_of(actor)
    for bank_id, item in items.items():
        placement.settle_placement(old := stored.get(bank_id), item)
        if old and (conflicts := _conflicts(old, item, retired)):
            problems[bank_id] = conflicts
        if bank_id in problems:
            continue
        if old and old.frozen:
            # Its notes are in no hash, so they may still change. A file without them, such as a public one, keeps them.
            if old.notes | item.notes != old.notes:
                BankItem.objects.filter(pk=old.pk).update(**item.notes)
                changes[bank_id] = "updated"
            continue
        if retired:
            item.retired_at, item.imported_retired = item.retired_at or timezone.now(), True
        else:
            item.retired_at, item.exposure_count = None, 0
            if item.gate == Gate.B:
                item.salt = item.salt or (old.salt if old else "") or new_salt()
        changed = not old or (old.file_entry(), old.placement) != (item.file_entry(), item.placement)
        item.status = old.status if old and not changed and status == Status.DRAFT else status
        item.author_id = old.author_id if old and not differences(old, item) else author.pk if author else None
        if old and text_and_key(old) == text_and_key(item):
            item.pilot_flag = old.pilot_flag
        elif old:
            edited.append(old.pk)
        if changed or (old and old.status != item.status):
            changes[bank_id] = "updated" if old else "added"
            writes.append(item)
    insert_many(writes, replace_by="bank_id")
    outdate_feedback(edited)
    return changes, problems


def _borrowed_salts(items: Collection[BankItem]) -> dict[str, list[Problem]]:
    # A copied item brings its salt along, and a salt is published when its first owner retires.
    # All are read, since a file may hold more salts than SQLite takes in one query.
    owners = dict(Variant.objects.values_list("salt", "bank_id")) if items else {}
    return {
        item.bank_id: [Problem("salt", f"belongs to {owners[item.salt]}; leave it out for a new one")]
        for item in items
        if owners.setdefault(item.salt, item.bank_id) != item.bank_id
    }


def _conflicts(old: BankItem, new: BankItem, retired: bool) -> list[Problem]:
    if (old.pack_id, old.gate) != (new.pack_id, new.gate):
        return [Problem("id", f"is taken by a {old.get_gate_display()} item of {old.pack_id}")]
    if retired and old.status == Status.ACTIVE:
        return [Problem("id", "is in the pool here; retire it with retire_items")]
    if old.status == Status.ACTIVE and old.placement == Placement.SEALED != new.placement:
        return [Problem(placement.KEY, "says that it was open, but it is sealed here; retire it here first")]
    if not old.frozen:
        return []
    changed = differences(old, new) + (["salt"] if new.salt and new.salt != old.salt else [])
    return [Problem(key, "differs from the published item; a correction needs a new id") for key in changed]
