"""Drawing Gate B from a seed. It uses SHAKE-256 alone, so a seed gives the same paper on any Python."""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations_with_replacement
from math import comb, prod
from typing import TypeVar

from itembank.models import PER_PROVISION
from itembank.publishing.pools import STUDY_PER_PROVISION

Cell = tuple[str, str]
T = TypeVar("T", str, Cell)
_BYTES = 16


class Stratum:
    """Every way to take three of a provision's variants with the most distinct roles and pressures."""

    def __init__(self, variants: Iterable[tuple[str, Cell]]) -> None:
        self.cells = cells = defaultdict[Cell, list[str]](list)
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

    def spread(self, count: int, seed: str) -> list[str]:
        """Up to `count`, each from the least used role and pressure. Chance settles every tie, so none is favoured."""
        waiting = {cell: _shuffled(ids, f"study cell {ids[0]}", seed) for cell, ids in self.cells.items()}
        picked: list[str] = []
        cells, roles, pressures = Counter[Cell](), Counter[str](), Counter[str]()
        order = _shuffled(list(waiting), f"study cells {min(map(min, waiting.values()))}", seed)
        while len(picked) < count and (left := [cell for cell in order if waiting[cell]]):
            cell = min(left, key=lambda cell: (cells[cell], roles[cell[0]] + pressures[cell[1]]))
            picked.append(waiting[cell].pop())
            cells[cell] += 1
            roles[cell[0]] += 1
            pressures[cell[1]] += 1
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
    return _shuffled(ids, "order", seed)


def draw_study(strata: Sequence[Stratum], sealed: Iterable[str], seed: str) -> list[str]:
    """The same for a study. Sealed variants are shuffled in with the rest, so that position does not tell them."""
    ids = [bank_id for stratum in strata for bank_id in stratum.spread(STUDY_PER_PROVISION, seed)]
    return _shuffled([*ids, *sorted(sealed)], "order", seed)


def _shuffled(things: list[T], purpose: str, seed: str) -> list[T]:
    ranks = _stream(purpose, seed, 8 * len(things)).hex(" ", 8).split()
    return [thing for _, thing in sorted(zip(ranks, things, strict=True))]


def handles(seed: str, count: int) -> list[str]:
    """The ids under which a paper's variants are served, by position."""
    return ["h_" + digits for digits in _stream("handles", seed, 8 * count).hex(" ", 8).split()]
