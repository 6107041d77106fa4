"""Reading the log: checkpoints, entries and proofs."""

import base64

import orjson

from aioq.errors import Invalid, NotFound, Problem
from aioq.formats import merkle
from aioq.formats.checkpoint import Checkpoint, sign_checkpoint
from aioq_common.prepared import ListParameter, Prepared
from registry import schemas
from registry.log.ledger import Ledger, hash_at, read_ledger
from registry.models import Leaf

MAX_ENTRIES = 1000
_SUBTREES = Prepared(lambda: Leaf.objects.filter(index__in=ListParameter("indexes")).values_list("index", "subtrees"))


def checkpoint(ledger: Ledger) -> str:
    return sign_checkpoint(Checkpoint(ledger.origin, ledger.tree.size, ledger.tree.root()), ledger.signer)


def entries(start: int, count: int) -> schemas.LogEntries:
    leaves = Leaf.objects.filter(index__gte=start, index__lt=start + min(count, MAX_ENTRIES)).order_by("index")
    return {"entries": [orjson.loads(body) for body in leaves.values_list("body", flat=True)]}


def find_leaf(subject: str, kind: str | None = None) -> Leaf:
    """A withdrawal can be followed by one that hides, so the latest leaf is the one that counts."""
    kind = kind or (Leaf.Kind.COMMITMENT if "@" in subject else Leaf.Kind.RECORD)
    subject = subject.lower() if kind == Leaf.Kind.COMMITMENT else subject.upper()
    if leaves := list(Leaf.objects.filter(subject=subject, kind=kind)):
        return max(leaves, key=lambda leaf: leaf.index)
    raise NotFound(f"The log has no {kind} with that id.")


def inclusion_proof(subject: str, kind: str | None = None) -> schemas.InclusionProof:
    leaf = find_leaf(subject, kind)
    ledger = read_ledger()
    return {
        "index": leaf.index,
        "leaf": orjson.loads(leaf.body),
        "checkpoint": checkpoint(ledger),
        "hashes": _hashes(merkle.inclusion_plan(leaf.index, ledger.tree.size)),
    }


def consistency_proof(old_size: int, size: int) -> schemas.Proof:
    limit = read_ledger().tree.size
    if not old_size <= size <= limit:
        raise Invalid("No such pair of tree sizes.", [Problem("to", f"Give from ≤ to ≤ {limit}.")])
    return {"hashes": _hashes(merkle.consistency_plan(old_size, size))}


def _hashes(plan: list[list[merkle.Subtree]]) -> list[str]:
    rows = _SUBTREES(indexes=list({subtree.last for cover in plan for subtree in cover}))
    stored = {row[0]: row[1] for row in rows}
    nodes = (merkle.fold([hash_at(stored[last], level) for last, level in cover]) for cover in plan)
    return [base64.b64encode(node).decode() for node in nodes]
