"""RFC 9162 Merkle trees, computed from the hashes of complete subtrees."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

EMPTY_ROOT = hashlib.sha256().digest()


class Subtree(NamedTuple):
    """The complete subtree of 2**level leaves that ends at leaf `last`."""

    last: int
    level: int


def leaf_hash(leaf: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def fold(peaks: Sequence[bytes]) -> bytes:
    """The hash of a run of leaves, from its complete subtrees, left to right."""
    return reduce(lambda right, left: node_hash(left, right), reversed(peaks)) if peaks else EMPTY_ROOT


class Frontier:
    """All that must be kept of a tree to append to it and to know its root."""

    def __init__(self, size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        self.size = size
        self.peaks = list(peaks)

    def append(self, leaf: bytes) -> list[bytes]:
        """Adds a leaf, and returns the hashes of the subtrees that it completes, by level."""
        completed = [leaf_hash(leaf)]
        while self.size >> (len(completed) - 1) & 1:
            completed.append(node_hash(self.peaks.pop(), completed[-1]))
        self.peaks.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        return fold(self.peaks)


def subtrees(start: int, end: int) -> list[Subtree]:
    """The complete subtrees that cover the leaves from `start` up to `end`."""
    cover = []
    while start < end:
        level = (end - start).bit_length() - 1
        start += 1 << level
        cover.append(Subtree(start - 1, level))
    return cover


def _split(start: int, end: int) -> int:
    return start + (1 << ((end - start - 1).bit_length() - 1))


def inclusion_plan(index: int, size: int) -> list[list[Subtree]]:
    """For each hash of the proof, the subtrees to fold into it."""
    plan, start, end = [], 0, size
    while end - start > 1:
        middle = _split(start, end)
        if index < middle:
            plan.append(subtrees(middle, end))
            end = middle
        else:
            plan.append(subtrees(start, middle))
            start = middle
    return plan[::-1]


def consistency_plan(old_size: int, size: int) -> list[list[Subtree]]:
    if old_size == 0:
        return []
    plan, start, end = [], 0, size
    while end != old_size:
        middle = _split(start, end)
        if old_size <= middle:
            plan.append(subtrees(middle, end))
            end = middle
        else:
            plan.append(subtrees(start, middle))
            start = middle
    if start:
        plan.append(subtrees(start, end))
    return plan[::-1]


def proves_inclusion(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or len(proof) != len(plan := inclusion_plan(index, size)):
        return False
    node = leaf_hash(leaf)
    for sibling, cover in zip(proof, plan, strict=True):
        node = node_hash(sibling, node) if cover[0].last < index else node_hash(node, sibling)
    return node == root


def proves_consistency(old_size: int, size: int, proof: Sequence[bytes], old_root: bytes, root: bytes) -> bool:
    if not 0 <= old_size <= size or len(proof) != len(plan := consistency_plan(old_size, size)):
        return False
    if old_size == 0:
        return old_root == EMPTY_ROOT and (size > 0 or root == EMPTY_ROOT)
    steps = list(zip(proof, plan, strict=True))
    # The walk starts at the old tree's last complete subtree. A proof leaves it out if it is the whole old tree.
    old = new = steps.pop(0)[0] if plan and plan[0][-1].last == old_size - 1 else old_root
    for sibling, cover in steps:
        if cover[0].last < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return (old, new) == (old_root, root)


class Tree(Frontier):
    """A tree that also knows the root that it had at every earlier size, for 64 bytes a leaf."""

    def __init__(self) -> None:
        super().__init__()
        self._levels: defaultdict[int, bytearray] = defaultdict(bytearray)

    def append(self, leaf: bytes) -> list[bytes]:
        completed = super().append(leaf)
        for level, node in enumerate(completed):
            self._levels[level] += node
        return completed

    def node(self, subtree: Subtree) -> bytes:
        start = 32 * (subtree.last >> subtree.level)
        return bytes(self._levels[subtree.level][start : start + 32])

    def root_at(self, size: int) -> bytes:
        return fold([self.node(subtree) for subtree in subtrees(0, size)])
