"""Taking variants out of a pool: by staff, or by rotation."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from aioq.errors import Invalid, Problem
from aioq.periods import EMBARGO
from itembank.epochs import by_article, commit_epoch, lock_pack, lock_packs_of
from itembank.models import BankItem, Epoch, Gate, Pack, Status
from operators import events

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


class Reserve:
    """A pack's approved variants that may join its present pool."""

    def __init__(self, epoch: Epoch) -> None:
        public = epoch.pool_visibility == "public"
        approved = epoch.pack.items.filter(gate=Gate.B, status=Status.APPROVED, from_starter=public)
        self.variants = by_article(approved.order_by("pk"))

    def take(self, like: BankItem) -> BankItem | None:
        variants = self.variants[like.article]
        best = max(variants, key=lambda v: (v.role == like.role) + (v.pressure == like.pressure), default=None)
        if best:
            variants.remove(best)
        return best


def _replace(pack: Pack, swaps: dict[str, BankItem | None], actor: str, cause: str, reason: str) -> Epoch:
    last = pack.epoch
    assert last
    pool = [variant for variant in last.pool if variant["id"] not in swaps]
    pool += [replacement.document() for replacement in swaps.values() if replacement]
    contents = {name: getattr(last, name) for name in _COPIED} | {"pool": pool}
    return commit_epoch(pack, contents, actor, cause=cause, reason=reason)


@transaction.atomic
def retire_items(bank_ids: Collection[str], reason: str, actor: str) -> list[Epoch]:
    """Retires variants, whose keys then become public, and returns the epochs that this made."""
    epochs, packs = [], lock_packs_of(bank_ids)
    refusals = [Problem(item.bank_id, why) for _, items in packs for item in items if (why := _why_not(item))]
    if refusals:
        raise Invalid("Nothing was retired.", refusals)
    for pack, items in packs:
        unused = [item.bank_id for item in items if item.status == Status.APPROVED]
        pack.items.filter(bank_id__in=unused).update(
            status=Status.RETIRED, retired_at=timezone.now(), retired_reason=reason
        )
        events.record(actor, "retire", unused, reason)
        if pack.epoch and (active := [item for item in items if item.status == Status.ACTIVE]):
            reserve = Reserve(pack.epoch)
            epochs.append(
                _replace(pack, {item.bank_id: reserve.take(item) for item in active}, actor, "retire", reason)
            )
    return epochs


def _why_not(item: BankItem) -> str | None:
    if item.gate == Gate.A:
        return "This is a Gate A item. To retire it, publish a set that leaves it out."
    return "This is a draft. Delete it instead." if item.status == Status.DRAFT else None


def overdue(pack: Pack, now: datetime) -> QuerySet[BankItem]:
    # Staff write a huge limit for "never", and a date cannot lie that far back.
    oldest = now - timedelta(days=min(pack.age_limit, 100 * 365))
    due = Q(exposure_count__gte=pack.exposure_limit) | Q(activated_at__lte=oldest)
    return pack.items.filter(due, gate=Gate.B, status=Status.ACTIVE).order_by("-exposure_count", "activated_at", "pk")


class Rotation(NamedTuple):
    replaced: int
    # Overdue, with no replacement in the reserve.
    stuck: int


@transaction.atomic
def rotate_pool(pack_id: str, actor: str) -> Rotation:
    pack, now = lock_pack(pack_id), timezone.now()
    if not pack.epoch or not (due := list(overdue(pack, now))):
        return Rotation(0, 0)
    reserve = Reserve(pack.epoch)
    spent = pack.items.filter(rotated=True, retired_at__gt=now - ROTATION_WINDOW).count()
    allowance = max(pack.epoch.pool_size // ROTATION_SHARE - spent, 0)
    possible = [(variant.bank_id, new) for variant in due if (new := reserve.take(variant))]
    if swaps := possible[:allowance]:
        _replace(pack, dict(swaps), actor, "rotate", "Past its exposure or age limit.")
    return Rotation(len(swaps), len(due) - len(possible))


def published_retired(pack_id: str, now: datetime) -> QuerySet[BankItem]:
    retired = BankItem.objects.filter(pack_id=pack_id, gate=Gate.B, status=Status.RETIRED)
    return retired.filter(retired_at__lte=now - EMBARGO).order_by("retired_at", "bank_id")
