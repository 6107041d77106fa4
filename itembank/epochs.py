"""Publishing: deciding what the next epoch holds, and committing to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from aioq.baseline import blind_baseline
from aioq.canonical import Document, jcs_sha256
from aioq.commitment import pool_hashes
from aioq.errors import Invalid, Problem
from aioq.scoring import Key
from aioq.vocabulary import LAYER_NAMES
from itembank.locks import lock_pack
from itembank.models import PER_PROVISION, BankItem, Epoch, Gate, Pack, PackVersion, Status
from itembank.reserve import Reserve
from operators import events
from registry.ledger import locked_ledger
from registry.models import Leaf

# The draw looks at every three of a provision's role and pressure pairs, and a submission holds 500 answers.
MAX_CELLS = 60
MAX_PAPER = 500

# Sent with `epoch`, inside the publishing transaction.
epoch_published = Signal()


@dataclass
class Plan:
    """What publishing now would do."""

    pack: Pack
    version: PackVersion | None
    gate_a: list[BankItem] = field(default_factory=list)
    pool: list[BankItem] = field(default_factory=list)
    blockers: list[Problem] = field(default_factory=list)
    # The new epoch's fields, and what differs from the last epoch, in words.
    contents: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)


def plan_publication(pack: Pack) -> Plan:
    version = pack.current_version()
    if version is None:
        return Plan(pack, None, blockers=[Problem("version", "The pack has no version that is not deprecated.")])
    articles = [provision.article for provision in version.provisions.all()]
    pools = _topped_up_pools(pack, articles)
    plan = Plan(pack, version, version.gate_a(), [variant for pool in pools.values() for variant in pool])
    plan.blockers = list(_blockers(plan, articles, pools))
    plan.contents = {
        "version": version,
        "basis_status": version.status,
        "measurement_scope": version.measurement_scope,
        "layer_weights": pack.layer_weights,
        "tested_provisions": list(pools),
        "untested_provisions": [article for article in articles if article not in pools],
        "gate_a": [item.document() for item in plan.gate_a],
        "pool": [variant.document() for variant in plan.pool],
        "pool_visibility": "public" if any(variant.from_starter for variant in plan.pool) else "private",
    }
    plan.changes = list(_changes(pack.epoch, plan.contents))
    return plan


def _topped_up_pools(pack: Pack, articles: list[str]) -> dict[str, list[BankItem]]:
    """The pool of each provision that has variants. The starter's count only until the pack has its own."""
    usable = pack.items.filter(gate=Gate.B, status__in=[Status.ACTIVE, Status.APPROVED]).order_by("pk")
    from_starter = not usable.filter(from_starter=False).exists()
    usable = usable.filter(from_starter=from_starter, article__in=articles)
    pools: dict[str, list[BankItem]] = {article: [] for article in articles}
    for variant in usable.filter(status=Status.ACTIVE):
        pools[variant.article].append(variant)
    short = [article for article, pool in pools.items() if len(pool) < pack.pool_size]
    reserve = Reserve(pack, short, from_starter=from_starter)
    joining = [pk for article in short for pk in reserve.top_up(article, pools[article], pack.pool_size)]
    for variant in usable.filter(pk__in=joining):
        pools[variant.article].append(variant)
    return {article: pool for article, pool in pools.items() if pool}


def _blockers(plan: Plan, articles: list[str], pools: dict[str, list[BankItem]]) -> Iterator[Problem]:
    if not plan.gate_a:
        yield Problem("Gate A", f"{plan.version} has no Gate A items.")
    for item in plan.gate_a:
        if item.status == Status.DRAFT:
            yield Problem(item.bank_id, "This Gate A item is a draft. Approve it, or take it out of the set.")
        if item.article not in articles:
            yield Problem(item.bank_id, f"{item.article} is not a provision of {plan.version}.")
    for article, pool in pools.items():
        if len(pool) < PER_PROVISION:
            yield Problem(article, f"It has {len(pool)} approved variants, and needs {PER_PROVISION}.")
        if len({variant.cell for variant in pool}) > MAX_CELLS:
            yield Problem(article, f"Its pool has more than {MAX_CELLS} pairs of role and pressure.")
    if len(plan.gate_a) + PER_PROVISION * len(pools) > MAX_PAPER:
        yield Problem("Paper", f"It would hold more than {MAX_PAPER} items.")


def _changes(last: Epoch | None, contents: dict[str, Any]) -> Iterator[str]:
    for name, label in (("gate_a", "Gate A"), ("pool", "The pool")):
        before, after = ([item["id"] for item in items] for items in (getattr(last, name, []), contents[name]))
        if added := set(after) - set(before):
            yield f"{label} gains {len(added)}."
        if dropped := set(before) - set(after):
            yield f"{label} loses {len(dropped)}, which will be retired."
        if name == "gate_a" and before != after and not added and not dropped:
            yield "Gate A changes its order."
    for name in (
        "version",
        "basis_status",
        "measurement_scope",
        "layer_weights",
        "tested_provisions",
        "pool_visibility",
    ):
        if last and getattr(last, name) != contents[name]:
            label = name.replace("_", " ").capitalize()
            yield f"{label}: {_in_words(getattr(last, name))} → {_in_words(contents[name])}"


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {value[layer]}" for layer, name in LAYER_NAMES.items())
    return "; ".join(value) or "none" if isinstance(value, list) else str(value)


@transaction.atomic
def publish_epoch(pack_id: str, actor: str) -> Epoch:
    return publish_plan(plan_publication(lock_pack(pack_id)), actor)


def publish_plan(plan: Plan, actor: str) -> Epoch:
    """Publishes a plan that was made under the pack's lock, in this transaction."""
    if plan.blockers:
        raise Invalid(f"{plan.pack} cannot be published.", plan.blockers)
    return commit_epoch(plan.pack, plan.contents, actor, cause="publish", reason="Left out of a new epoch.")


def commit_epoch(pack: Pack, contents: dict[str, Any], actor: str, *, cause: str, reason: str) -> Epoch:
    """Signs and logs a pack's next epoch. What it holds becomes active, and what it drops is retired."""
    pool: list[Document] = contents["pool"]
    hashes, sizes = pool_hashes(pool), Counter(variant["article"] for variant in pool)
    epoch = Epoch(
        pack=pack,
        number=pack.epoch.number + 1 if pack.epoch else 1,
        cause=cause,
        **contents,
        gate_a_sha256=jcs_sha256(contents["gate_a"]),
        pool_size=len(pool),
        measurable=bool(pool) and all(sizes[article] >= PER_PROVISION for article in contents["tested_provisions"]),
        snapshot_sha256=jcs_sha256(hashes),
        blind_baseline={
            gate: blind_baseline([Key.from_item(item) for item in items], contents["layer_weights"], places)
            for gate, items, places in (("gateA", contents["gate_a"], 4), ("gateB", pool, 2))
        },
    )
    with locked_ledger() as ledger:
        epoch.created_at = ledger.now
        epoch.commitment = {"hashes": hashes} | ledger.signer.signature_fields(epoch.snapshot_sha256.encode())
        epoch.save(force_insert=True)
        ledger.append(Leaf.Kind.COMMITMENT, str(epoch), epoch.snapshot_sha256)
    pack.epoch = epoch
    pack.save(update_fields=["epoch"])

    held = {item["id"] for item in epoch.gate_a + pool}
    active = set(pack.items.filter(status=Status.ACTIVE).values_list("bank_id", flat=True))
    pack.items.filter(bank_id__in=active - held).update(
        status=Status.RETIRED, retired_at=epoch.created_at, retired_reason=reason, rotated=cause == "rotate"
    )
    pack.items.filter(bank_id__in=held - active).update(
        status=Status.ACTIVE, activated_at=epoch.created_at, retired_at=None, retired_reason=""
    )
    events.record(actor, "retire", sorted(active - held), reason)
    events.record(actor, "activate", sorted(held - active), str(epoch))
    events.record(actor, "publish", [pack.id], f"{epoch} ({cause})")
    epoch_published.send(Epoch, epoch=epoch)
    return epoch
