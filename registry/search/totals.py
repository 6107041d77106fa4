"""Running totals, so that no page has to count records. They change only under the log's lock."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from django.db import connection
from django.db.models import Count, Max, Min, Sum

from aioq_common.prepared import execute, in_bulk
from registry.models import Record, Total
from registry.search.folding import key_of

Kind = Literal["series", "runs", "result", "sealed"]
# The columns that the records of one total share.
_SHARED: dict[Kind, tuple[str, ...]] = {
    "series": ("series",),
    "runs": ("series", "owner"),
    "result": ("model_key", "basis", "domain"),
    "sealed": ("owner", "model_key", "pack_id", "sealed"),
}
_FIGURES = ("newest", "count", "sum_a", "sum_b", "low_a", "low_b", "high_a", "high_b")
# SQLite may take no more than 999 values in a statement.
_ROWS_PER_STATEMENT = 90


class Group(NamedTuple):
    """The records that one total covers."""

    kind: Kind
    values: tuple[Any, ...]
    list_key: int | None = None

    @classmethod
    def of(cls, record: Record, kind: Kind, list_key: int | None = None) -> "Group":
        return cls(kind, tuple([getattr(record, column) for column in _SHARED[kind]]), list_key)

    @property
    def key(self) -> int:
        return key_of(self.kind, *self.values)


def list_key_of(kind: Kind, subject: int | None, verified: bool) -> int:
    """Names a list of totals: a model's series or sealed scores, or the results on one basis."""
    return key_of("list", kind, subject, verified)


def _groups(record: Record) -> Iterator[Group]:
    if record.series:
        verified = bool(record.domain)
        yield Group.of(record, "series", list_key_of("series", record.model_key, verified))
        yield Group.of(record, "result", list_key_of("result", record.basis, verified))
        if record.owner:
            yield Group.of(record, "runs")
        if record.sealed:
            yield Group.of(record, "sealed", list_key_of("sealed", record.model_key, verified))


def add(new_records: Iterable[Any]) -> None:
    members: dict[Group, list[tuple[int, int, int]]] = {}
    for record in new_records:
        for group in _groups(record):
            members.setdefault(group, []).append((record.pk, record.gate_a, record.gate_b))
    rows = []
    for group, figures in members.items():
        keys, a, b = zip(*figures, strict=True)
        rows.append((group.key, group.list_key, max(keys), len(keys), sum(a), sum(b), min(a), min(b), max(a), max(b)))
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        chunk = rows[start : start + _ROWS_PER_STATEMENT]
        execute(_upsert(len(chunk)), [value for row in chunk for value in row])


@cache
def _upsert(rows: int) -> str:
    """The ORM's upsert can only replace a value, and not add to it."""
    table, places = Total._meta.db_table, f"({', '.join(['%s'] * (2 + len(_FIGURES)))})"
    least, most = ("min", "max") if connection.vendor == "sqlite" else ("least", "greatest")
    changes = [f"{name} = {table}.{name} + excluded.{name}" for name in ("count", "sum_a", "sum_b")]
    for function, names in ((least, ("low_a", "low_b")), (most, ("high_a", "high_b", "newest"))):
        changes += [f"{name} = {function}({table}.{name}, excluded.{name})" for name in names]
    return (
        f"INSERT INTO {table} (id, list_key, {', '.join(_FIGURES)}) VALUES {', '.join([places] * rows)} "
        f"ON CONFLICT (id) DO UPDATE SET {', '.join(changes)}"
    )


def recount(withdrawn: Iterable[Record]) -> None:
    """Takes records out of their totals, once their first withdrawals are saved. A total is read once for all."""
    leaving: dict[Group, set[int]] = {}
    for record in withdrawn:
        for group in _groups(record):
            leaving.setdefault(group, set()).add(record.pk)
    stored, emptied = in_bulk(Total, [group.key for group in leaving]), []
    for group, keys in leaving.items():
        if not (total := stored.get(group.key)):
            continue
        # A count is never too low, so this total has no other records.
        if total.count == len(keys):
            emptied.append(total.pk)
            continue
        rest = Record.objects.filter(withdrawal=None, **dict(zip(_SHARED[group.kind], group.values, strict=True)))
        if group.kind in ("series", "runs"):
            functions = {"sum": Sum, "low": Min, "high": Max}
            scores = {f"{name}_{g}": function(f"gate_{g}") for name, function in functions.items() for g in "ab"}
            figures = rest.aggregate(newest=Max("pk"), count=Count("pk"), **scores)
        elif total.newest in keys:
            figures = {"newest": rest.filter(series__isnull=False).order_by("-pk").values_list("pk", flat=True).first()}
        else:
            continue
        if figures["newest"]:
            Total.objects.filter(pk=total.pk).update(**figures)
        else:
            emptied.append(total.pk)
    Total.objects.filter(pk__in=emptied).delete()
