"""The state of a pack's bank, for its page in the admin."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import Count
from django.utils import timezone

from itembank.models import PER_PROVISION, UNPUBLISHED, Gate, Pack, Placement, Status
from itembank.publishing.epochs import DEPRECATED, Plan, plan_publication
from itembank.publishing.holds import current_hold
from itembank.publishing.retirement import overdue


@dataclass
class Cell:
    role: str
    pressure: str
    counts: Counter[str]


@dataclass
class ProvisionRow:
    article: str
    mapped: bool
    cells: list[Cell]
    counts: Counter[str] = field(init=False)

    def __post_init__(self) -> None:
        self.counts = sum((cell.counts for cell in self.cells), Counter())

    @property
    def note(self) -> str:
        usable = self.counts[Status.ACTIVE] + self.counts[Status.APPROVED]
        if not self.mapped:
            return "Not in the current version"
        if usable < PER_PROVISION:
            return f"Needs {PER_PROVISION - usable} more" if usable else "Not tested"
        return "" if self.counts[Status.APPROVED] else "No reserve"


@dataclass
class Health:
    plan: Plan
    # Items by status. Sealed variants count as "sealed", and not as active.
    gate_a: Counter[str]
    gate_b: Counter[str]
    own_variants: int
    pressures_by_role: dict[str, list[str]]
    grid: list[ProvisionRow]
    overdue: int
    outside_gate_a: int
    # Reserve variants that may have been served elsewhere.
    unsealable: int

    @property
    def missing_for_sealing(self) -> dict[str, int]:
        short = any(len(pools.sealed) < PER_PROVISION for pools in self.plan.pools.values())
        return {article: pools.missing for article, pools in self.plan.pools.items() if short and pools.missing}

    @property
    def seals(self) -> bool:
        return all(len(pools.sealed) >= PER_PROVISION for pools in self.plan.pools.values())


def short_provisions(plan: Plan) -> list[str]:
    return [article for article, pools in plan.pools.items() if len(pools.open) < PER_PROVISION]


def pack_health(pack: Pack) -> Health:
    plan = plan_publication(pack)
    groups = pack.items.values_list("gate", "status", "placement", "from_starter", "article", "role", "pressure")
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    cells: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    own = unsealable = 0
    for gate, status, placement, from_starter, article, role, pressure, count in groups.annotate(
        Count("pk")
    ).order_by():
        state = placement if (status, placement) == (Status.ACTIVE, Placement.SEALED) else status
        totals[gate][state] += count
        if gate == Gate.B and status != Status.RETIRED:
            cells[article, role, pressure][state] += count
            unsealable += count if (status, placement) == (Status.APPROVED, Placement.OPEN) else 0
            own += 0 if from_starter else count
    pairs = sorted({(role, pressure) for _, role, pressure in cells})
    mapped = [provision.article for provision in plan.version.provisions.all()] if plan.version else []
    grid = [
        ProvisionRow(
            article, article in mapped, [Cell(*pair, cells.get((article, *pair), Counter())) for pair in pairs]
        )
        for article in dict.fromkeys([*mapped, *sorted(article for article, _, _ in cells)])
    ]
    pressures_by_role = {role: [pressure for r, pressure in pairs if r == role] for role, _ in pairs}
    waiting = pack.items.filter(gate=Gate.A, status__in=UNPUBLISHED)
    outside = waiting.exclude(slots__version=plan.version).count() if plan.version else 0
    due = overdue(pack, timezone.now()).count()
    return Health(plan, totals[Gate.A], totals[Gate.B], own, pressures_by_role, grid, due, outside, unsealable)


def pack_state(pack: Pack) -> str:
    if not (epoch := pack.epoch):
        return "Not published"
    if epoch.pool_visibility == "private" and current_hold(pack.pk):
        return f"Epoch {epoch.number}: no attempts until the pool is confirmed"
    pool = "private pool" if epoch.pool_visibility == "private" else "public starter pool"
    pool += f" of {epoch.pool_size}, and {epoch.sealed_size} sealed" if epoch.sealed_size else f" of {epoch.pool_size}"
    deprecated = ", deprecated" if epoch.basis_status == DEPRECATED else ""
    return f"Epoch {epoch.number}: {pool if epoch.measurable else 'practice only'}{deprecated}"
