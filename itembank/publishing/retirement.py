"""Taking variants out of a pool: by staff, or by rotation."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from aioq.errors import Invalid, Problem
from aioq.formats.periods import CLOCK_SKEW
from aioq_common import events
from itembank.locks import lock_pack, locked_items
from itembank.models import BankItem, Epoch, Gate, Pack, Status
from itembank.publishing.clock import check_clock
from itembank.publishing.epochs import commit_epoch
from itembank.publishing.reserve import Reserve

ROTATION_WINDOW = timedelta(days=7)
ROTATION_SHARE = 6
_COPIED = (
    "version",
    "basis_status",
    "measurement_scope",
    "layer_weights",
    "tested_provisions",
    "untested_provisions",
    "gate_a",
    "pool_visibility",
)


def _replacements(pack: Pack, leaving: Collection[BankItem]) -> dict[str, int | None]:
    """For each variant's id, the primary key of the one that would take its place."""
    assert pack.epoch
    articles = {variant.article for variant in leaving}
    reserve = Reserve(pack, articles, from_starter=pack.epoch.pool_visibility == "public")
    return {variant.bank_id: reserve.replacement(variant) for variant in leaving}


def _replace(
    pack: Pack, swaps: Mapping[str, int | None], actor: str, cause: str, reason: str, *, trust_clock: bool = False
) -> Epoch:
    last = pack.epoch
    assert last
    joining = pack.items.filter(pk__in=filter(None, swaps.values())).values_list("bank_id", flat=True)
    pool = (last.pool_ids() - swaps.keys()).union(joining)
    contents = {name: getattr(last, name) for name in _COPIED}
    return commit_epoch(pack, contents, pool, actor, cause=cause, reason=reason, trust_clock=trust_clock)


@transaction.atomic
def retire_items(bank_ids: Collection[str], reason: str, actor: str, *, trust_clock: bool = False) -> list[Epoch]:
    """Retires variants, whose keys then become public, and returns the epochs that this made."""
    items = {item.bank_id: item for item in locked_items(bank_ids).order_by("pk")}
    if refusals := [Problem(bank_id, why) for bank_id in bank_ids if (why := _why_not(items.get(bank_id)))]:
        raise Invalid("Nothing was retired.", refusals)
    unused = [item.bank_id for item in items.values() if item.status == Status.APPROVED]
    if not trust_clock:
        for pack in Pack.objects.filter(items__bank_id__in=unused).distinct():
            check_clock(pack)
    BankItem.objects.filter(bank_id__in=unused).update(
        status=Status.RETIRED, retired_at=timezone.now(), retired_reason=reason
    )
    events.record(actor, "retire", unused, reason)
    active, epochs = [item for item in items.values() if item.status == Status.ACTIVE], []
    for pack in Pack.objects.filter(pk__in={item.pack_id for item in active}):
        swaps = _replacements(pack, [item for item in active if item.pack_id == pack.pk])
        epochs.append(_replace(pack, swaps, actor, "retire", reason, trust_clock=trust_clock))
    return epochs


def _why_not(item: BankItem | None) -> str | None:
    if item is None:
        return "no item has this id"
    if item.gate == Gate.A:
        return "This is a Gate A item. To retire it, publish a set that leaves it out."
    return "This is a draft. Delete it instead." if item.status == Status.DRAFT else None


def overdue(pack: Pack, now: datetime, *, by_age: bool = True) -> QuerySet[BankItem]:
    # Staff write a huge limit for "never", and a date cannot lie that far back.
    oldest = now - timedelta(days=min(pack.age_limit, 100 * 365))
    due = Q(exposure_count__gte=pack.exposure_limit) | (Q(activated_at__lte=oldest) if by_age else Q())
    return pack.items.filter(due, gate=Gate.B, status=Status.ACTIVE).order_by("-exposure_count", "activated_at", "pk")


class Rotation(NamedTuple):
    replaced: int
    # Overdue, with no replacement in the reserve.
    stuck: int


@transaction.atomic
def rotate_pool(pack_id: str, actor: str, *, by_age: bool) -> Rotation:
    pack, now = lock_pack(pack_id), timezone.now()
    if not pack.epoch or not (
        due := list(overdue(pack, now, by_age=by_age).only("bank_id", "pack", "article", "role", "pressure"))
    ):
        return Rotation(0, 0)
    # A rotation that a fast clock dated next year must not use up every week until then.
    spent = pack.items.filter(
        rotated=True, retired_at__gt=now - ROTATION_WINDOW, retired_at__lte=now + CLOCK_SKEW
    ).count()
    allowance = max(pack.epoch.pool_size // ROTATION_SHARE - spent, 0)
    possible = [(bank_id, pk) for bank_id, pk in _replacements(pack, due).items() if pk]
    if swaps := possible[:allowance]:
        _replace(pack, dict(swaps), actor, "rotate", "Past its exposure or age limit.")
    return Rotation(len(swaps), len(due) - len(possible))
