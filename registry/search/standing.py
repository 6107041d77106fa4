"""Where a model stands: its series, its sealed scores, and the newest results on a pack. All from the totals."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS

from aioq_common.paging import Span
from aioq_common.prepared import Parameter, Prepared, columns, in_bulk
from registry.models import Record, Total
from registry.search.columns import SCORE_UNITS
from registry.search.matching import load_records
from registry.search.totals import Group, Kind, list_key_of

PLOTTED = 40
_POINTS = Prepared(
    lambda: (
        Record.objects.filter(series=Parameter("series"), withdrawal=None)
        .order_by("-pk")
        .values_list("pk", "gate_a", "gate_b")[:PLOTTED]
    )
)


class Shelved(NamedTuple):
    """A total with its newest record, whose signed texts say what the total is of."""

    total: Total
    record: Record

    @property
    def pk(self) -> int:
        return self.record.pk


class OtherRuns(NamedTuple):
    runs: int
    gate_a: float
    gate_b: float


@cache
def _totals_in_list(order: str, count: int) -> Prepared:
    totals = Total.objects.filter(
        list_key=Parameter("list_key"), newest__gt=Parameter("low"), newest__lt=Parameter("high")
    )
    return Prepared(lambda: totals.order_by(order.replace("pk", "newest")).values_list(*columns(Total))[:count])


def shelved(kind: Kind, subject: int | None, verified: bool, span: Span, count: int) -> list[Shelved]:
    """The first totals of a list, by the time of their newest records."""
    rows = _totals_in_list(span.order, count)(
        list_key=list_key_of(kind, subject, verified), low=span.low, high=span.high
    )
    totals = [Total.from_db(DEFAULT_DB_ALIAS, columns(Total), row) for row in rows]
    found = map(Shelved, totals, load_records([total.newest for total in totals]))
    # One may have been hidden between the two queries.
    return [each for each in found if not each.record.withdrawal_id]


def newest_points(record: Record) -> list[Sequence[Any]]:
    """The key and both scores, in `SCORE_UNITS`, of the newest records in this one's series."""
    return _POINTS(series=record.series)


def other_runs(record: Record) -> OtherRuns | None:
    """The means of the same operator's other records in this one's series."""
    if not record.owner:
        return None
    key = Group.of(record, "runs").key
    total, own = in_bulk(Total, [key]).get(key), 0 if record.withdrawal_id else 1
    if not total or not (runs := total.count - own):
        return None
    sums = (total.sum_a - own * (record.gate_a or 0), total.sum_b - own * (record.gate_b or 0))
    return OtherRuns(runs, *(each / runs / SCORE_UNITS for each in sums))


def sealed_studies(records: Iterable[Record]) -> dict[int, Record]:
    """By each record's key, its operator's newest sealed study of that model on that pack, where there is one."""
    keys = {r.pk: Group("sealed", (r.owner, r.model_key, r.pack_id, True)).key for r in records if r.owner}
    totals = in_bulk(Total, list(keys.values()))
    studies = zip(totals, load_records([total.newest for total in totals.values()]), strict=True)
    standing = {key: study for key, study in studies if not study.withdrawal_id}
    return {pk: standing[key] for pk, key in keys.items() if key in standing}
