"""Preparing a version and its Gate A set for publication."""

from collections.abc import Collection, Sequence

from django.db import transaction

from aioq.errors import Invalid, Problem
from aioq_common import events
from itembank.locks import lock_pack
from itembank.models import Gate, GateASlot, PackVersion, Provision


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


@transaction.atomic
def choose_gate_a(version: PackVersion, bank_ids: Collection[str], actor: str) -> None:
    """Items that stay in the set keep their places, and new ones follow."""
    lock_pack(version.pack_id)
    before = [item.bank_id for item in version.gate_a()]
    joining, leaving = [id_ for id_ in bank_ids if id_ not in before], [id_ for id_ in before if id_ not in bank_ids]
    if set_gate_a(version, [id_ for id_ in before if id_ in bank_ids] + joining):
        detail = f"In: {', '.join(joining) or 'none'}. Out: {', '.join(leaving) or 'none'}."
        events.record(actor, "choose Gate A", [str(version)], detail)


@transaction.atomic
def copy_version(version: PackVersion, number: str, actor: str) -> PackVersion:
    """A new version with the same texts, provisions and Gate A set, which can be edited until it is published."""
    if lock_pack(version.pack_id).versions.filter(version=number).exists():
        raise Invalid(f"{version.pack_id} already has a version {number}.")
    texts = {name: getattr(version, name) for name in ("name", "measurement_scope", "attribution", "extra")}
    copy = PackVersion.objects.create(pack_id=version.pack_id, version=number, **texts)
    provisions = version.provisions.values("article", "summary", "v", "e", "s", "extra")
    Provision.objects.bulk_create(Provision(version=copy, **provision) for provision in provisions)
    set_gate_a(copy, [item.bank_id for item in version.gate_a()])
    events.record(actor, "add", [str(copy)], f"Copied from {version}.")
    return copy
