"""Publishing: deciding what the next epoch holds, and committing to it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from aioq.errors import Invalid, Problem
from aioq.formats.canonical import jcs_sha256
from aioq.formats.commitment import item_hash
from aioq.item_checks.findings import survey
from aioq.scoring.baseline import blind_baseline
from aioq.scoring.points import Key
from aioq.scoring.vocabulary import LAYER_NAMES
from aioq_common import events
from itembank.copies import copied_variants
from itembank.locks import lock_pack
from itembank.models import PER_PROVISION, BankItem, Epoch, Pack, PackVersion, Placement, PoolMember, Status
from itembank.publishing.checks import Checks, item_flaws
from itembank.publishing.clock import check_clock
from itembank.publishing.pools import Pools, fill_pools
from registry.log.ledger import locked_ledger
from registry.models import Leaf

# The draw looks at every three of a provision's role and pressure pairs, and a submission holds 500 answers.
MAX_CELLS = 60
MAX_PAPER = 500
BATCH = 500
DEPRECATED = "deprecated"
# The fields of an epoch whose change a plan names, and all that follow from the plan and not from the pools.
_COMPARED = ("version", "basis_status", "measurement_scope", "layer_weights", "tested_provisions", "pool_visibility")
_COPIED = (*_COMPARED, "untested_provisions", "gate_a")

# Sent with `epoch`, inside the publishing transaction. A receiver that changes something returns a sentence on it.
epoch_published = Signal()


@dataclass
class Plan:
    """What publishing now would do."""

    pack: Pack
    version: PackVersion | None
    gate_a: list[BankItem] = field(default_factory=list)
    # The open pool, the sealed one, and both by provision.
    pool: list[BankItem] = field(default_factory=list)
    sealed: list[BankItem] = field(default_factory=list)
    pools: dict[str, Pools] = field(default_factory=dict)
    blockers: list[Problem] = field(default_factory=list)
    # The new epoch's fields, and what differs from the last epoch, in words.
    contents: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    # Why each of these variants may not be in a pool, by id.
    copies: dict[str, str] = field(default_factory=dict)
    flaws_in_use: list[Problem] = field(default_factory=list)

    @cached_property
    def moves(self) -> dict[str, tuple[list[str], list[str]]]:
        """The ids that join and that leave each set of items."""
        last, moves = self.pack.epoch, {}
        for label, items, before in (
            ("Gate A", self.gate_a, {item["id"] for item in last.gate_a} if last else set()),
            ("the pool", self.pool, last.pool_ids() if last else set()),
            ("the sealed pool", self.sealed, set(map(str, last.sealed_pool.only("bank_id"))) if last else set()),
        ):
            after = {item.bank_id for item in items}
            moves[label] = sorted(after - before), sorted(before - after)
        return moves

    @cached_property
    def checks(self) -> Checks:
        sets = {"Gate A": self.gate_a, "The pool": self.pool, "The sealed pool": self.sealed}
        surveys = {name: survey(item.document() for item in items) for name, items in sets.items() if items}
        return Checks(surveys, [Problem(*copy) for copy in self.copies.items()], self.flaws_in_use)


def plan_publication(pack: Pack) -> Plan:
    # With every version deprecated, the one in use can still be published, so that reports say so.
    version = pack.current_version() or (pack.epoch.version if pack.epoch else None)
    if version is None:
        return Plan(pack, None, blockers=[Problem("version", "The pack has no version that is not deprecated.")])
    articles = [provision.article for provision in version.provisions.all()]
    plan = Plan(pack, version, version.gate_a(), copies=copied_variants(pack.pk))
    plan.pools = pools = fill_pools(pack, articles, MAX_PAPER - len(plan.gate_a), plan.copies)
    plan.pool = [variant for each in pools.values() for variant in each.open]
    plan.sealed = [variant for each in pools.values() for variant in each.sealed]
    plan.blockers = list(_blockers(plan, articles, {article: each.open for article, each in pools.items()}))
    joining_flaws, plan.flaws_in_use = item_flaws([*plan.gate_a, *plan.pool, *plan.sealed])
    plan.blockers += joining_flaws
    plan.contents = {
        "version": version,
        "basis_status": version.status,
        "measurement_scope": version.measurement_scope,
        "layer_weights": pack.layer_weights,
        "tested_provisions": list(pools),
        "untested_provisions": [article for article in articles if article not in pools],
        "gate_a": [item.document() for item in plan.gate_a],
        "pool_visibility": "public" if any(variant.from_starter for variant in plan.pool) else "private",
    }
    plan.changes = list(_changes(plan))
    return plan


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
    # Dropping a provision's every variant makes them all public, which takes a decision of its own.
    leaving = plan.pack.items.filter(bank_id__in=plan.copies, status=Status.ACTIVE, article__in=articles)
    for article in sorted(set(leaving.values_list("article", flat=True)) - pools.keys()):
        yield Problem(article, "All of its variants repeat other scenarios. Approve new ones, or retire them.")
    if len(plan.gate_a) + PER_PROVISION * len(pools) > MAX_PAPER:
        yield Problem("Paper", f"It would hold more than {MAX_PAPER} items.")


def _changes(plan: Plan) -> Iterator[str]:
    last, contents = plan.pack.epoch, plan.contents
    if last and not any(plan.moves["Gate A"]) and [item["id"] for item in last.gate_a] != list(map(str, plan.gate_a)):
        yield "Gate A changes its order."
    for label, (joining, leaving) in plan.moves.items():
        if joining:
            yield f"{label[0].upper()}{label[1:]} gains {len(joining)}."
        if leaving:
            yield f"{label[0].upper()}{label[1:]} loses {len(leaving)}, which will be retired."
    for name in _COMPARED:
        if last and getattr(last, name) != contents[name]:
            label = name.replace("_", " ").capitalize()
            yield f"{label}: {_in_words(getattr(last, name))} → {_in_words(contents[name])}"


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {value[layer]}" for layer, name in LAYER_NAMES.items())
    return "; ".join(value) or "none" if isinstance(value, list) else str(value)


@transaction.atomic
def publish_epoch(
    pack_id: str, actor: str, *, trust_clock: bool = False, warn: Callable[[str], None] | None = None
) -> Epoch:
    """`warn` is told what the checks on its items found, and what else the publication changed."""
    epoch = publish_plan(plan := plan_publication(lock_pack(pack_id)), actor, trust_clock=trust_clock)
    if warn:
        for warning in (*plan.checks.warnings(), *epoch.consequences):
            warn(f"Warning: {warning}")
    return epoch


def publish_plan(plan: Plan, actor: str, *, trust_clock: bool = False) -> Epoch:
    """Publishes a plan that was made under the pack's lock, in this transaction."""
    if plan.blockers:
        raise Invalid(f"{plan.pack} cannot be published.", plan.blockers)
    pool = {variant.bank_id: Placement.OPEN for variant in plan.pool}
    pool |= {variant.bank_id: Placement.SEALED for variant in plan.sealed}
    reason = "Left out of a new epoch."
    return commit_epoch(plan.pack, plan.contents, pool, actor, cause="publish", reason=reason, trust_clock=trust_clock)


def contents_of(epoch: Epoch) -> dict[str, Any]:
    """The fields that an epoch which changes only its pools copies from the last."""
    return {name: getattr(epoch, name) for name in _COPIED}


def placements(epoch: Epoch) -> dict[str, Placement]:
    """Which pool holds each of its variants, by id."""
    members = epoch.members.values_list("bank_id", "sealed")
    return {bank_id: Placement.SEALED if sealed else Placement.OPEN for bank_id, sealed in members}


def publish_deprecation(pack: Pack, actor: str) -> Epoch | None:
    """If the version in use has been deprecated, has new reports say so at once. The caller holds the pack's lock."""
    last = pack.epoch
    if not last or last.basis_status == DEPRECATED or not pack.versions.filter(pk=last.version_id, status=DEPRECATED):
        return None
    contents = contents_of(last) | {"basis_status": DEPRECATED}
    return commit_epoch(pack, contents, placements(last), actor, cause="deprecate", reason="", trust_clock=False)


def _store_members(epoch: Epoch, pool: Mapping[str, Placement]) -> None:
    """Writes only what differs from the last epoch's pools, which a new epoch starts with."""
    before = placements(epoch).items()
    epoch.members.filter(bank_id__in=dict(before - pool.items())).update(left_in=epoch.number)
    joining = dict(pool.items() - before)
    for placement in Placement:
        placed = [bank_id for bank_id in joining if joining[bank_id] == placement]
        epoch.pack.items.filter(bank_id__in=placed).update(placement=placement)
    members = (
        PoolMember(
            pack=epoch.pack,
            bank_id=variant.bank_id,
            joined_in=epoch.number,
            article=variant.article,
            role=variant.role,
            pressure=variant.pressure,
            sealed=joining[variant.bank_id] == Placement.SEALED,
            sha256=item_hash(document := variant.document()),
            document=document,
        )
        for variant in epoch.pack.items.filter(bank_id__in=joining)
    )
    PoolMember.objects.bulk_create(members, batch_size=BATCH)


def _describe(epoch: Epoch) -> None:
    """Fills in the fields that follow from its items."""
    sizes = Counter(epoch.pool.values_list("article", flat=True))
    epoch.pool_size = sizes.total()
    epoch.measurable = bool(sizes) and all(sizes[article] >= PER_PROVISION for article in epoch.tested_provisions)
    sealed = Counter(epoch.sealed_pool.values_list("article", flat=True))
    epoch.sealed_size = sealed.total()
    epoch.sealed_measurable = epoch.measurable and all(sealed[a] >= PER_PROVISION for a in epoch.tested_provisions)
    epoch.gate_a_sha256, epoch.snapshot_sha256 = jcs_sha256(epoch.gate_a), jcs_sha256(epoch.pool_hashes())
    variants = epoch.pool.values_list("document", flat=True).iterator(BATCH)
    epoch.blind_baseline = {
        gate: blind_baseline([Key.from_item(item) for item in items], epoch.layer_weights, places)
        for gate, items, places in (("gateA", epoch.gate_a, 4), ("gateB", variants, 2))
    }


def commit_epoch(
    pack: Pack,
    contents: dict[str, Any],
    pool: Mapping[str, Placement],
    actor: str,
    *,
    cause: str,
    reason: str,
    trust_clock: bool,
) -> Epoch:
    """Signs and logs a pack's next epoch. What it holds becomes active, and what it drops is retired."""
    if not trust_clock:
        check_clock(pack)
    epoch = Epoch(pack=pack, number=pack.epoch.number + 1 if pack.epoch else 1, cause=cause, **contents)
    _store_members(epoch, pool)
    _describe(epoch)
    with locked_ledger() as ledger:
        epoch.created_at = ledger.now
        epoch.signature = ledger.signer.signature_fields(epoch.snapshot_sha256.encode())
        epoch.save(force_insert=True)
        ledger.append(Leaf.Kind.COMMITMENT, str(epoch), epoch.snapshot_sha256)
    pack.epochs.filter(number=epoch.number - 1).update(replaced_at=epoch.created_at)
    pack.versions.filter(pk=epoch.version_id).update(public=True)
    pack.epoch = epoch
    pack.save(update_fields=["epoch"])

    held = {item["id"] for item in epoch.gate_a} | pool.keys()
    active = set(pack.items.filter(status=Status.ACTIVE).values_list("bank_id", flat=True))
    pack.items.filter(bank_id__in=active - held).update(
        status=Status.RETIRED, retired_at=epoch.created_at, retired_reason=reason, rotated=cause == "rotate"
    )
    pack.items.filter(bank_id__in=held - active).update(
        status=Status.ACTIVE, activated_at=epoch.created_at, retired_at=None, retired_reason=""
    )
    events.record(actor, "retire", sorted(active - held), reason)
    events.record(actor, "activate", sorted(held - active), str(epoch))
    events.record(actor, "publish", [pack.id], f"{epoch} ({cause}{', trusting the clock' if trust_clock else ''})")
    epoch.consequences = tuple(said for _, said in epoch_published.send(Epoch, epoch=epoch) if said)
    return epoch
