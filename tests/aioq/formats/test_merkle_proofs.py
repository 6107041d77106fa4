"""Roots and proofs against the recursive definitions of RFC 9162, section 2.1."""

import hashlib
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from aioq.formats import merkle

SIZE = 260
LEAVES = [f"leaf {n}".encode() for n in range(SIZE)]
TREE = merkle.Tree()
for _leaf in LEAVES:
    TREE.append(_leaf)


def split(start, end):
    k = 1
    while 2 * k < end - start:
        k *= 2
    return start + k


@cache
def mth(start, end):
    if end - start < 2:
        return hashlib.sha256(b"\0" + LEAVES[start] if end > start else b"").digest()
    k = split(start, end)
    return hashlib.sha256(b"\1" + mth(start, k) + mth(k, end)).digest()


def path(m, start, end):
    if end - start == 1:
        return []
    k = split(start, end)
    return [*path(m, start, k), mth(k, end)] if m < k else [*path(m, k, end), mth(start, k)]


def subproof(m, start, end, whole=True):
    if m == end:
        return [] if whole else [mth(start, end)]
    k = split(start, end)
    return [*subproof(m, start, k, whole), mth(k, end)] if m <= k else [*subproof(m, k, end, False), mth(start, k)]


@cache
def folded(cover):
    return merkle.fold([TREE.node(subtree) for subtree in cover])


def built(plan):
    return [folded(tuple(cover)) for cover in plan]


def test_every_root_is_the_rfcs():
    frontier = merkle.Frontier()
    for size, leaf in enumerate(LEAVES):
        assert frontier.root() == TREE.root_at(size) == mth(0, size)
        frontier = merkle.Frontier(frontier.size, frontier.peaks)
        frontier.append(leaf)


def test_every_inclusion_proof_is_the_rfcs():
    for size in range(1, SIZE + 1):
        for index in range(size):
            assert built(merkle.inclusion_plan(index, size)) == path(index, 0, size)


def test_every_consistency_proof_is_the_rfcs():
    for size in range(1, SIZE + 1):
        for old in range(1, size + 1):
            assert built(merkle.consistency_plan(old, size)) == subproof(old, 0, size)


def test_the_rfcs_proofs_are_accepted_at_every_size():
    for size in range(1, SIZE + 1):
        for index in range(size) if size < 40 else (0, 31, size // 2, size - 2, size - 1):
            assert merkle.proves_inclusion(LEAVES[index], index, size, path(index, 0, size), mth(0, size))
            old = index + 1
            assert merkle.proves_consistency(old, size, subproof(old, 0, size), mth(0, old), mth(0, size))


def spoiled(proof):
    yield [*proof, bytes(32)]
    for n in range(len(proof)):
        yield proof[:n] + proof[n + 1 :]
        yield [*proof[:n], bytes(32), *proof[n + 1 :]]


positions = st.integers(1, SIZE).flatmap(lambda size: st.tuples(st.integers(0, size - 1), st.just(size)))


@settings(max_examples=40)
@given(positions)
def test_an_inclusion_proof_proves_nothing_else(position):
    index, size = position
    leaf, proof, root = LEAVES[index], path(index, 0, size), mth(0, size)
    assert not any(merkle.proves_inclusion(leaf, index, size, other, root) for other in spoiled(proof))
    assert not any(
        merkle.proves_inclusion(leaf, other, size, proof, root) for other in (-1, index - 1, index + 1, size)
    )
    assert not merkle.proves_inclusion(b"other", index, size, proof, root)
    assert not merkle.proves_inclusion(leaf, index, size, proof, bytes(32))


@settings(max_examples=40)
@given(positions)
def test_a_consistency_proof_proves_nothing_else(position):
    old, size = position[0] + 1, position[1]
    proof, old_root, root = subproof(old, 0, size), mth(0, old), mth(0, size)
    assert not any(merkle.proves_consistency(old, size, other, old_root, root) for other in spoiled(proof))
    assert not merkle.proves_consistency(old, size, proof, bytes(32), root)
    assert not merkle.proves_consistency(old, size, proof, old_root, bytes(32))
    assert not merkle.proves_consistency(size + 1, size, proof, old_root, root)


def test_every_tree_extends_the_empty_one_alone():
    assert merkle.proves_consistency(0, 5, [], mth(0, 0), mth(0, 5))
    assert not merkle.proves_consistency(0, 5, [], mth(0, 1), mth(0, 5))
    assert not merkle.proves_consistency(0, 0, [], mth(0, 0), mth(0, 5))
