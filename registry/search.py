"""Finding the first records that match, at a cost that does not grow with the registry."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from aioq.records import CERTIFICATE
from registry.models import Name, Record, has_status, status_span
from registry.paging import Span
from registry.prepared import Blank, Prepared

COLUMNS = ("model_key", "operator_key")
# A text that this many names hold is first looked for among the nearest records,
MANY_NAMES = 12
# this many of them for each one that is wanted.
REACH = 60


class Shape(NamedTuple):
    """All of a search that changes its SQL."""

    document_type: str | None
    status: str | None
    trust_level: str | None
    by_pack: bool
    by_name: bool
    order: str
    wanted: int

    @property
    def rare(self) -> Q:
        """The condition of an index that holds few records, if all that match are in one."""
        if self.status == "withdrawn":
            return Q(withdrawal__isnull=False)
        legacy = self.document_type == CERTIFICATE or self.status in ("valid", "expired", "revoked")
        return Q(document_type=CERTIFICATE) if legacy else Q()

    def rows(self, index: Q | None = None) -> QuerySet[Record, int]:
        """The keys of the records that pass the filters, read through one index."""
        pack = Q(pack_id=Blank("pack")) if self.by_pack else Q()
        trust = Q(trust_level=self.trust_level) if self.trust_level else Q()
        kind = Q(document_type=self.document_type) if self.document_type else Q()
        status = has_status(self.status, Blank("now")) if self.status else Q()
        index = index or self.rare or pack or trust
        rows = Record.objects.filter(index, pk__gt=Blank("low"), pk__lt=Blank("high"))
        for condition in (pack, trust, kind, status):
            if condition and condition != index:
                # Inside a CASE, it cannot tempt the database to a worse index.
                rows = rows.filter(Case(When(condition, then=True), default=False))
        if self.by_pack or self.trust_level or self.by_name:
            # A match would tell something of a hidden record.
            rows = rows.visible()
        return rows.order_by(self.order).values_list("pk", flat=True)


class JoinedKeys(Subquery):
    """A subquery's primary keys as one text, with commas between."""

    template = "(SELECT group_concat(pk) FROM (%(subquery)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="array_to_string(ARRAY(%(subquery)s), ',')")


def _holds_text(name: Any) -> GreaterThan:
    return GreaterThan(StrIndex(name, Blank("text")), 0)


@lru_cache(maxsize=256)
def _in_order(shape: Shape) -> Prepared:
    """Walks the records. For a name, that is quick only if it is common."""
    rows = shape.rows()
    if shape.by_name:
        model, operator = (Subquery(Name.objects.filter(pk=OuterRef(column)).values("folded")) for column in COLUMNS)
        rows = rows.filter(Q(_holds_text(model)) | Q(_holds_text(operator)))
    return Prepared(lambda: rows[: shape.wanted])


@lru_cache(maxsize=256)
def _out_of_reach(shape: Shape) -> Prepared:
    return Prepared(lambda: shape.rows()[REACH * shape.wanted :][:1])


@lru_cache(maxsize=256)
def _by_name(shape: Shape, most_names: int | None) -> Prepared:
    """The first records of each name that holds the text, however far away they are."""
    firsts = [JoinedKeys(shape.rows(Q(**{column: OuterRef("pk")}))[: shape.wanted]) for column in COLUMNS]
    return Prepared(lambda: Name.objects.filter(_holds_text("folded")).values_list(*firsts)[:most_names])


def _keys(shape: Shape, blanks: dict[str, Any]) -> list[int]:
    newest_first = shape.order == "-pk"

    def up_to(key: int) -> dict[str, Any]:
        return blanks | ({"low": key - 1} if newest_first else {"high": key + 1})

    def first(names: list[Any]) -> list[int]:
        found = {int(key) for firsts in names for joined in firsts if joined for key in joined.split(",")}
        return sorted(found, reverse=newest_first)[: shape.wanted]

    if not shape.by_name or shape.rare:
        return [key for (key,) in _in_order(shape)(**blanks)]
    names = _by_name(shape, MANY_NAMES)(**blanks)
    if len(names) < MANY_NAMES:
        return first(names)
    edge = _out_of_reach(shape)(**blanks)
    near = [key for (key,) in _in_order(shape)(**up_to(edge[0][0]) if edge else blanks)]
    if len(near) == shape.wanted or not edge:
        return near
    # If the first names alone fill the page, no other name need be read past their last record.
    known = first(names)
    return first(_by_name(shape, None)(**up_to(known[-1]) if len(known) == shape.wanted else blanks))


def first_matches(filters: Mapping[str, Any], now: datetime, span: Span, count: int) -> list[Record]:
    """For validated filters. `q` is part of a model or operator name."""
    text, pack, status = Name.fold(filters.get("q", "")), filters.get("pack", "").lower(), filters.get("status")
    shape = Shape(
        filters.get("documentType"), status, filters.get("trustLevel"), bool(pack), bool(text), span.order, count
    )
    # One bound at each end: given two, SQLite seeks by one and reads its way to the other.
    low, high = status_span(status, now)
    blanks = {"text": text, "pack": pack, "now": now, "low": max(low, span.low), "high": min(high, span.high)}
    return list(Record.objects.filter(pk__in=_keys(shape, blanks)).select_related("withdrawal").order_by(span.order))
