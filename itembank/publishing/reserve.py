"""Choosing which approved variants join a pool."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Q, QuerySet

from itembank import starter
from itembank.copies import copied_variants
from itembank.models import BankItem, Gate, Pack, Status

# A role and a pressure.
Cell = tuple[str, str]
# Numbers that stand for variants, by cell. Of two that fit equally well, the lower is taken.
Queues = dict[Cell, deque[int]]
# The placement of a variant that has been in no pool, and so may join either.
UNPLACED = ""


def distance(a: Cell, b: Cell) -> int:
    return (a[0] != b[0]) + (a[1] != b[1])


def take_evenly(waiting: Queues, pool: Iterable[Cell], size: int) -> Iterator[tuple[int, Cell]]:
    """Takes those that bring a pool up to `size`, and keep its roles and pressures most even."""
    cells = Counter(pool)
    roles, pressures = Counter(role for role, _ in cells.elements()), Counter(p for _, p in cells.elements())
    while waiting and roles.total() < size:
        cell = min(waiting, key=lambda c: (cells[c], roles[c[0]] + pressures[c[1]], waiting[c][0]))
        cells[cell] += 1
        roles[cell[0]] += 1
        pressures[cell[1]] += 1
        yield _take(waiting, cell), cell


def _take(waiting: Queues, cell: Cell) -> int:
    number = waiting[cell].popleft()
    if not waiting[cell]:
        del waiting[cell]
    return number


def approved_variants(pack: Pack, *, from_starter: bool) -> QuerySet[BankItem]:
    approved = pack.items.filter(gate=Gate.B, status=Status.APPROVED, from_starter=from_starter)
    return approved.exclude(bank_id__in=copied_variants(pack.pk))


def of_other_starter(pack: Pack, *, publishing: bool) -> list[int]:
    """The variants that would mix two versions of the starter in a pool. Only a publication moves to the newer."""
    variants = pack.items.filter(gate=Gate.B, from_starter=True, status__in=[Status.ACTIVE, Status.APPROVED])
    current, earlier = Q(bank_id__in=starter.current_scenarios()), Q(bank_id__in=starter.earlier_scenarios())
    statuses = set(variants.filter(current).values_list("status", flat=True))
    if Status.ACTIVE in statuses:
        other = earlier
    elif publishing and statuses:
        # Corrections have ids of their own, and leave with the pool that they corrected.
        other = earlier | Q(status=Status.ACTIVE)
    else:
        other = current
    return list(variants.filter(other).values_list("pk", flat=True))


class Reserve:
    """The approved variants of some provisions. There may be thousands, so it holds and gives only primary keys."""

    def __init__(
        self, pack: Pack, articles: Collection[str], *, from_starter: bool, without: Collection[int] = ()
    ) -> None:
        approved = approved_variants(pack, from_starter=from_starter).filter(article__in=articles)
        rows = approved.exclude(pk__in=without).order_by("pk")
        # By provision and placement, with the oldest first.
        self._waiting: dict[tuple[str, str], Queues] = defaultdict(lambda: defaultdict(deque))
        for pk, article, placement, role, pressure in rows.values_list(
            "pk", "article", "placement", "role", "pressure"
        ):
            self._waiting[article, placement][role, pressure].append(pk)

    def count(self, article: str, placement: str) -> int:
        return sum(map(len, self._waiting[article, placement].values()))

    def replacement(self, leaving: BankItem) -> int | None:
        """The oldest of those that may join its pool and are most like it in role and pressure."""
        choices = [
            (distance(cell, leaving.cell), queue[0], placement, cell)
            for placement in {UNPLACED, leaving.placement}
            for cell, queue in self._waiting[leaving.article, placement].items()
        ]
        if not choices:
            return None
        *_, placement, cell = min(choices)
        return _take(self._waiting[leaving.article, placement], cell)

    def top_up(self, article: str, placement: str, pool: Iterable[Cell], size: int) -> dict[int, Cell]:
        return dict(take_evenly(self._waiting[article, placement], pool, size))
