"""A pack's changes take turns. Take its lock before the log's."""

from collections.abc import Collection

from django.db.models import QuerySet

from aioq.errors import NotFound
from itembank.banks import pack_key
from itembank.models import BankItem, Pack


def lock_pack(pack_id: str) -> Pack:
    if pack := lock_packs([key := pack_key(pack_id)]).get(key):
        return pack
    raise NotFound(f"There is no pack {pack_id}.")


def lock_packs(pack_ids: Collection[str] | None = None) -> dict[str, Pack]:
    """Those that exist, or all. Always in one order, so that two callers cannot deadlock."""
    packs = Pack.objects.all() if pack_ids is None else Pack.objects.filter(pk__in=pack_ids)
    return {pack.pk: pack for pack in packs.select_for_update(no_key=True).order_by("pk")}


def locked_items(bank_ids: Collection[str]) -> QuerySet[BankItem]:
    """Locks the items' packs, without loading the items: there may be thousands."""
    items = BankItem.objects.filter(bank_id__in=bank_ids)
    lock_packs(set(items.values_list("pack", flat=True)))
    return items
