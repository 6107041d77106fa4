"""Filling a pack's open and sealed pools for its next publication."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.utils.crypto import salted_hmac

from itembank.models import PER_PROVISION, BankItem, Gate, Pack, Placement, Status
from itembank.publishing.reserve import UNPLACED, Cell, Queues, Reserve, of_other_starter, take_evenly

# The open variants of a provision that a study's paper holds.
STUDY_PER_PROVISION = 12


@dataclass
class Pools:
    """One provision's variants."""

    open: list[BankItem] = field(default_factory=list)
    sealed: list[BankItem] = field(default_factory=list)
    # How many more approved variants it needs before a sealed pool can be published.
    missing: int = 0


def lottery_number(variant: BankItem) -> str:
    """Random to anyone without the site's secret key, yet the same in a preview and in what follows it."""
    return salted_hmac(__name__, variant.bank_id + variant.salt, algorithm="sha256").hexdigest()


def fill_pools(pack: Pack, articles: list[str], paper_room: int, without: Collection[str]) -> dict[str, Pools]:
    """The pools of each provision that has variants. The starter's count only until the pack has its own.

    `paper_room` is how many variants a study's paper can hold. `without` has the ids of those that may be in no pool.
    """
    usable = pack.items.filter(gate=Gate.B, status__in=[Status.ACTIVE, Status.APPROVED]).order_by("pk")
    usable = usable.exclude(bank_id__in=without)
    from_starter = not usable.filter(from_starter=False).exists()
    other = of_other_starter(pack, publishing=True) if from_starter else []
    usable = usable.filter(from_starter=from_starter, article__in=articles).exclude(pk__in=other)
    reserve = Reserve(pack, articles, from_starter=from_starter, without=other)
    active = list(usable.filter(status=Status.ACTIVE))
    # By provision: the cell of each variant of a pool, by its primary key.
    opened: dict[str, dict[int, Cell]] = defaultdict(dict)
    sealed: dict[str, dict[int, Cell]] = defaultdict(dict)
    for variant in active:
        (sealed if variant.placement == Placement.SEALED else opened)[variant.article][variant.pk] = variant.cell
    for article in articles:
        # Those that an export placed go first, so that a pack which is moved keeps its pools.
        for placement in (Placement.OPEN, UNPLACED):
            opened[article] |= reserve.top_up(article, placement, opened[article].values(), pack.pool_size)
        sealed[article] |= reserve.top_up(article, Placement.SEALED, sealed[article].values(), pack.sealed_pool_size)

    tested = [article for article in articles if opened[article] or sealed[article]]
    sealable = {article: len(sealed[article]) + reserve.count(article, UNPLACED) for article in tested}
    lacking = {article: max(pack.pool_size - len(opened[article]), 0) for article in tested}
    paper_room -= sum(min(len(opened[article]), STUDY_PER_PROVISION) for article in tested)
    size = min(pack.sealed_pool_size, paper_room // max(len(tested), 1), *sealable.values())
    if size >= PER_PROVISION and not from_starter and not any(lacking.values()):
        for article in tested:
            sealed[article] |= reserve.top_up(article, UNPLACED, sealed[article].values(), size)

    variants = {variant.pk: variant for variant in active}
    variants |= usable.in_bulk({pk for a in tested for pk in (*opened[a], *sealed[a])} - variants.keys())
    pools = {}
    for article in tested:
        pools[article] = _split((variants[pk] for pk in (*opened[article], *sealed[article])), len(opened[article]))
        pools[article].missing = lacking[article] + max(PER_PROVISION - sealable[article], 0)
    return pools


def _split(variants: Iterable[BankItem], open_size: int) -> Pools:
    """Places the unplaced at random, as far as the open pool's spread allows. Their order would give them away."""
    pools, entering = Pools(), []
    for variant in variants:
        if variant.placement == Placement.SEALED:
            pools.sealed.append(variant)
        elif variant.placement == Placement.OPEN or variant.status == Status.ACTIVE:
            pools.open.append(variant)
        else:
            entering.append(variant)
    entering.sort(key=lottery_number)
    waiting: Queues = defaultdict(deque)
    for rank, variant in enumerate(entering):
        waiting[variant.cell].append(rank)
    opening = dict(take_evenly(waiting, [variant.cell for variant in pools.open], open_size))
    for rank, variant in enumerate(entering):
        (pools.open if rank in opening else pools.sealed).append(variant)
    return pools
