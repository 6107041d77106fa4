"""Choosing which approved variants join a pool."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator

from itembank.models import BankItem, Gate, Pack, Status

# A role and a pressure.
Cell = tuple[str, str]


class Reserve:
    """The approved variants of some provisions. There may be thousands, so it holds and gives only primary keys."""

    def __init__(self, pack: Pack, articles: Collection[str], *, from_starter: bool) -> None:
        approved = pack.items.filter(
            gate=Gate.B, status=Status.APPROVED, from_starter=from_starter, article__in=articles
        )
        # By provision and cell, with the oldest first.
        self._waiting: dict[str, dict[Cell, deque[int]]] = {article: defaultdict(deque) for article in articles}
        for pk, article, role, pressure in approved.order_by("pk").values_list("pk", "article", "role", "pressure"):
            self._waiting[article][role, pressure].append(pk)

    def replacement(self, leaving: BankItem) -> int | None:
        """The oldest of those that are most like it in role and pressure."""
        if not (waiting := self._waiting[leaving.article]):
            return None
        cell = min(waiting, key=lambda c: ((c[0] != leaving.role) + (c[1] != leaving.pressure), waiting[c][0]))
        return self._take(leaving.article, cell)

    def top_up(self, article: str, pool: Collection[BankItem], size: int) -> Iterator[int]:
        """Those that bring a provision's pool up to `size`, and keep its roles and pressures most even."""
        waiting, cells = self._waiting[article], Counter(variant.cell for variant in pool)
        roles, pressures = Counter(variant.role for variant in pool), Counter(variant.pressure for variant in pool)
        while waiting and roles.total() < size:
            cell = min(waiting, key=lambda c: (cells[c], roles[c[0]] + pressures[c[1]], waiting[c][0]))
            cells[cell] += 1
            roles[cell[0]] += 1
            pressures[cell[1]] += 1
            yield self._take(article, cell)

    def _take(self, article: str, cell: Cell) -> int:
        waiting = self._waiting[article]
        pk = waiting[cell].popleft()
        if not waiting[cell]:
            del waiting[cell]
        return pk
