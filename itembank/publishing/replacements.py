"""Which variant takes the place of one that leaves a pool."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from aioq.errors import Invalid, Problem
from itembank.copies import copied_variants
from itembank.models import UNPUBLISHED, BankItem, Gate, Pack, Placement, Status
from itembank.publishing.pools import lottery_number
from itembank.publishing.reserve import UNPLACED, Reserve, distance, of_other_starter


class Swap(NamedTuple):
    leaving: BankItem
    joining: BankItem | None

    @property
    def unseals(self) -> bool:
        return bool(self.joining and self.joining.status == Status.ACTIVE)

    def __str__(self) -> str:
        if self.unseals:
            return f"{self.joining} leaves the sealed pool for good, and replaces {self.leaving}."
        return f"{self.joining} replaces {self.leaving}." if self.joining else f"Nothing replaces {self.leaving}."


def candidates(leaving: BankItem) -> QuerySet[BankItem]:
    """The drafts and approved variants that could take an active variant's place."""
    waiting = BankItem.objects.filter(
        pack=leaving.pack_id,
        gate=Gate.B,
        status__in=UNPUBLISHED,
        article=leaving.article,
        placement__in=[UNPLACED, leaving.placement],
    )
    if leaving.from_starter:
        return waiting.exclude(pk__in=of_other_starter(leaving.pack, publishing=False))
    return waiting.filter(from_starter=False)


def from_reserve(pack: Pack, leaving: Collection[BankItem], without: Collection[int] = ()) -> list[Swap]:
    assert pack.epoch
    articles = {variant.article for variant in leaving}
    if from_starter := pack.epoch.pool_visibility == "public":
        without = [*without, *of_other_starter(pack, publishing=False)]
    reserve = Reserve(pack, articles, from_starter=from_starter, without=without)
    pks = [reserve.replacement(variant) for variant in leaving]
    joining = pack.items.only("bank_id", "pack", "status").in_bulk([pk for pk in pks if pk])
    return [Swap(variant, joining.get(pk)) for variant, pk in zip(leaving, pks, strict=True)]


def plan_swaps(pack: Pack, leaving: Collection[BankItem], chosen: Mapping[str, str]) -> list[Swap]:
    """What staff chose, then the reserve, and for the open pool last of all the sealed one."""
    swaps = _as_chosen([variant for variant in leaving if variant.bank_id in chosen], chosen)
    # The open pool has the first call on the reserve, so that nothing is sealed while another is unsealed.
    others = sorted((v for v in leaving if v.bank_id not in chosen), key=lambda v: v.placement == Placement.SEALED)
    swaps += from_reserve(pack, others, without=[swap.joining.pk for swap in swaps if swap.joining])
    return list(_refilled_from_sealed(pack, swaps))


def _as_chosen(leaving: Collection[BankItem], chosen: Mapping[str, str]) -> list[Swap]:
    swaps = [Swap(v, candidates(v).filter(status=Status.APPROVED, bank_id=chosen[v.bank_id]).first()) for v in leaving]
    problems = [
        Problem(chosen[v.bank_id], f"It is no approved variant of {v.article} that may join the pool of {v}.")
        for v, joining in swaps
        if not joining
    ]
    problems += [Problem(id_, "It can take one place only.") for id_, n in Counter(chosen.values()).items() if n > 1]
    for v, joining in swaps:
        if joining and (why := copied_variants(v.pack_id).get(joining.bank_id)):
            problems.append(Problem(joining.bank_id, why))
    if problems:
        raise Invalid("Nothing was retired.", problems)
    return swaps


def _refilled_from_sealed(pack: Pack, swaps: list[Swap]) -> Iterator[Swap]:
    leaving, staying = {swap.leaving.pk for swap in swaps}, defaultdict(list)
    for variant in sorted(pack.items.filter(status=Status.ACTIVE, placement=Placement.SEALED), key=lottery_number):
        if variant.pk not in leaving:
            staying[variant.article].append(variant)
    for old, joining in swaps:
        if joining is None and old.placement != Placement.SEALED and (sealed := staying[old.article]):
            distances = [distance(variant.cell, old.cell) for variant in sealed]
            yield Swap(old, sealed.pop(distances.index(min(distances))))
        else:
            yield Swap(old, joining)
