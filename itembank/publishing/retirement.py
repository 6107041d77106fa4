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
from itembank.models import BankItem, Epoch, Gate, Pack, Placement, Status
from itembank.publishing.clock import check_clock
from itembank.publishing.epochs import commit_epoch, contents_of, placements
from itembank.publishing.replacements import Swap, from_reserve, plan_swaps
from itembank.reviewing.approval import approve_items

ROTATION_WINDOW = timedelta(days=7)
ROTATION_SHARE = 6


class Retirement(NamedTuple):
    epoch: Epoch
    swaps: list[Swap]

    def lines(self) -> list[str]:
        return [*map(str, self.swaps), f"Published {self.epoch.summary()}.", *self.epoch.consequences]


def _commit_swaps(
    pack: Pack, swaps: Collection[Swap], actor: str, cause: str, reason: str, *, trust_clock: bool = False
) -> Epoch:
    assert pack.epoch
    members = placements(pack.epoch)
    for leaving, joining in swaps:
        place = members.pop(leaving.bank_id)
        if joining:
            members[joining.bank_id] = place
            events.record(actor, "replace", [leaving.bank_id], f"By {joining}.")
    if pack.epoch.pool_visibility == "public":
        # Counted as the pack's own, one correction would push the whole starter pool out at the next publication.
        pack.items.filter(pk__in=[swap.joining.pk for swap in swaps if swap.joining]).update(from_starter=True)
    contents = contents_of(pack.epoch)
    return commit_epoch(pack, contents, members, actor, cause=cause, reason=reason, trust_clock=trust_clock)


@transaction.atomic
def retire_items(
    bank_ids: Collection[str],
    reason: str,
    actor: str,
    *,
    replacements: Mapping[str, str] | None = None,
    trust_clock: bool = False,
) -> list[Retirement]:
    """Retires variants, whose keys then become public, and returns what this did to each pack's pools.

    `replacements` has, by the id of an active variant, the id of the approved one that takes its place.
    """
    items = {item.bank_id: item for item in locked_items(bank_ids).order_by("pk")}
    active = {bank_id: item for bank_id, item in items.items() if item.status == Status.ACTIVE}
    refusals = [Problem(bank_id, why) for bank_id in bank_ids if (why := _why_not(items.get(bank_id)))]
    idle = [
        Problem(id_, "It is in no pool, so it has no place to give.") for id_ in replacements or () if id_ not in active
    ]
    if refusals or idle:
        raise Invalid("Nothing was retired.", refusals or idle)
    unused = [item.bank_id for item in items.values() if item.status == Status.APPROVED]
    if not trust_clock:
        for pack in Pack.objects.filter(items__bank_id__in=unused).distinct():
            check_clock(pack)
    BankItem.objects.filter(bank_id__in=unused).update(
        status=Status.RETIRED, retired_at=timezone.now(), retired_reason=reason
    )
    events.record(actor, "retire", unused, reason)
    done = []
    for pack in Pack.objects.filter(pk__in={item.pack_id for item in active.values()}):
        swaps = plan_swaps(pack, [item for item in active.values() if item.pack_id == pack.pk], replacements or {})
        done.append(Retirement(_commit_swaps(pack, swaps, actor, "retire", reason, trust_clock=trust_clock), swaps))
    return done


@transaction.atomic
def replace_variant(bank_id: str, replacement_id: str, reason: str, actor: str) -> Retirement:
    """Serves a correction in a variant's place. A draft is approved on the way."""
    locked_items([bank_id, replacement_id])
    if approve_items([replacement_id], actor).adopted:
        raise Invalid(f"{replacement_id} has no known author, so two people must approve it. Do so on its page first.")
    return retire_items([bank_id], reason, actor, replacements={bank_id: replacement_id})[0]


def _why_not(item: BankItem | None) -> str | None:
    if item is None:
        return "no item has this id"
    if item.gate == Gate.A:
        return "This is a Gate A item. To retire it, publish a set that leaves it out."
    return "This is a draft. Delete it instead." if item.status == Status.DRAFT else None


def overdue(pack: Pack, now: datetime, *, by_age: bool = True) -> QuerySet[BankItem]:
    """Only open variants wear out, since only they give feedback."""
    # Staff write a huge limit for "never", and a date cannot lie that far back.
    oldest = now - timedelta(days=min(pack.age_limit, 100 * 365))
    due = Q(exposure_count__gte=pack.exposure_limit) | (Q(activated_at__lte=oldest) if by_age else Q())
    in_use = pack.items.filter(due, gate=Gate.B, status=Status.ACTIVE).exclude(placement=Placement.SEALED)
    return in_use.order_by("-exposure_count", "activated_at", "pk")


class Rotation(NamedTuple):
    replaced: int
    # Overdue, with no replacement in the reserve.
    stuck: int


@transaction.atomic
def rotate_pool(pack_id: str, actor: str, *, by_age: bool) -> Rotation:
    pack, now = lock_pack(pack_id), timezone.now()
    columns = ("bank_id", "pack", "article", "role", "pressure", "placement")
    if not pack.epoch or not (due := list(overdue(pack, now, by_age=by_age).only(*columns))):
        return Rotation(0, 0)
    # A rotation that a fast clock dated next year must not use up every week until then.
    spent = pack.items.filter(
        rotated=True, retired_at__gt=now - ROTATION_WINDOW, retired_at__lte=now + CLOCK_SKEW
    ).count()
    weekly = max(pack.epoch.pool_size // ROTATION_SHARE, 1)
    possible = [swap for swap in from_reserve(pack, due) if swap.joining]
    if swaps := possible[: max(weekly - spent, 0)]:
        _commit_swaps(pack, swaps, actor, "rotate", "Past its exposure or age limit.")
    return Rotation(len(swaps), len(due) - len(possible))
