"""Saving items by id, from a file or a form, without touching what is published."""

from collections import Counter
from collections.abc import Collection

from django.utils import timezone

from aioq.errors import Problem
from aioq_common.prepared import insert_many
from itembank.files import placement
from itembank.models import BankItem, Gate, Pack, Placement, Status, Variant, new_salt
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


def has_new_notes(old: BankItem, new: BankItem) -> bool:
    return old.notes | new.notes != old.notes


def store_items(
    pack: Pack, items: dict[str, BankItem], actor: str, *, retired: bool = False
) -> tuple[Counter[str], dict[str, list[Problem]]]:
    """Saves unsaved items by id, as approved or as retired. The caller holds their pack's lock.

    Where the pack needs a second approver, a new or changed item is a draft, and any other keeps its status.
    Returns how many were "added" and "updated", and by id the problems of those that were not saved.
    """
    stored = BankItem.objects.in_bulk(list(items), field_name="bank_id")
    salted = {(old.bank_id, old.salt) for old in stored.values()}
    problems = _borrowed_salts(
        [item for item in items.values() if item.salt and (item.bank_id, item.salt) not in salted]
    )
    counts: Counter[str] = Counter()
    writes, edited, author = [], [], account_of(actor)
    for bank_id, item in items.items():
        placement.settle_placement(old := stored.get(bank_id), item)
        if old and (conflicts := _conflicts(old, item, retired)):
            problems[bank_id] = conflicts
        if bank_id in problems:
            continue
        if old and old.frozen:
            # Its notes are in no hash, so they may still change. A file without them, such as a public one, keeps them.
            if has_new_notes(old, item):
                counts["updated"] += BankItem.objects.filter(pk=old.pk).update(**item.notes)
            continue
        if retired:
            item.status, item.imported_retired = Status.RETIRED, True
            item.retired_at = item.retired_at or timezone.now()
        else:
            item.status, item.retired_at, item.exposure_count = Status.APPROVED, None, 0
            if item.gate == Gate.B:
                item.salt = item.salt or (old.salt if old else "") or new_salt()
        changed = not old or (old.file_entry(), old.placement) != (item.file_entry(), item.placement)
        if pack.second_approver and not retired:
            item.status = old.status if old and not changed else Status.DRAFT
        item.author_id = old.author_id if old and not differences(old, item) else author.pk if author else None
        if old and text_and_key(old) == text_and_key(item):
            item.pilot_flag = old.pilot_flag
        elif old:
            edited.append(old.pk)
        if changed or (old and old.status != item.status):
            counts["updated" if old else "added"] += 1
            writes.append(item)
    insert_many(writes, replace_by="bank_id")
    outdate_feedback(edited)
    return counts, problems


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
