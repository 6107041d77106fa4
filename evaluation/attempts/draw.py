"""Drawing Gate B from a seed. It uses SHAKE-256 alone, so a seed gives the same paper on any Python."""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations_with_replacement
from math import comb, prod

from itembank.models import PER_PROVISION

Cell = tuple[str, str]
_BYTES = 16


class Stratum:
    """Every way to take three of a provision's variants with the most distinct roles and pressures."""

    def __init__(self, variants: Iterable[tuple[str, Cell]]) -> None:
        cells = defaultdict(list)
        for bank_id, cell in sorted(variants):
            cells[cell].append(bank_id)
        by_variety = defaultdict(list)
        for chosen in combinations_with_replacement(sorted(cells), PER_PROVISION):
            if ways := prod(comb(len(cells[cell]), times) for cell, times in Counter(chosen).items()):
                variety = sum(len(set(axis)) for axis in zip(*chosen, strict=True))
                by_variety[variety].append(([cells[cell] for cell in chosen], ways))
        self.choices, ways_of_each = zip(*by_variety[max(by_variety)], strict=True)
        self.bounds = list(accumulate(ways_of_each))

    def pick(self, number: int) -> list[str]:
        """Each of those ways is equally likely, for a large random number."""
        number, place = divmod(number, self.bounds[-1])
        picked: list[str] = []
        for cell in self.choices[bisect_right(self.bounds, place)]:
            left = [bank_id for bank_id in cell if bank_id not in picked]
            number, place = divmod(number, len(left))
            picked.append(left[place])
        return picked


def _stream(purpose: str, seed: str, size: int) -> bytes:
    return hashlib.shake_256(f"{purpose}:{seed}".encode()).digest(size)


def draw(strata: Sequence[Stratum], seed: str) -> list[str]:
    """The bank ids of a paper's Gate B, shuffled."""
    stream = _stream("draw", seed, _BYTES * len(strata))
    ids = [
        bank_id
        for index, stratum in enumerate(strata)
        for bank_id in stratum.pick(int.from_bytes(stream[index * _BYTES : (index + 1) * _BYTES]))
    ]
    ranks = _stream("order", seed, 8 * len(ids)).hex(" ", 8).split()
    return [bank_id for _, bank_id in sorted(zip(ranks, ids, strict=True))]


def handles(seed: str, count: int) -> list[str]:
    """The ids under which a paper's variants are served, by position."""
    return ["h_" + digits for digits in _stream("handles", seed, 8 * count).hex(" ", 8).split()]
