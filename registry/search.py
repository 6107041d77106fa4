"""Finding the first records that match, at a cost that does not grow with the registry."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.expressions import F, OrderBy
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan, IsNull

from aioq.records import CERTIFICATE
from registry.models import LogHead, Name, Record, Suffix, Withdrawal, has_status, status_span
from registry.paging import Span
from registry.prepared import Blank, Keys, Prepared, in_bulk

Blanks = dict[str, Any]
# A text that fewer names hold is looked up through them at once.
FEW_NAMES = 128
# Walking this many records costs less than looking up one name.
RECORDS_A_NAME = 8


class Shape(NamedTuple):
    """All of a search that changes its SQL."""

    document_type: str | None
    status: str | None
    trust_level: str | None
    by_pack: bool
    by_name: bool
    newest_first: bool
    wanted: int

    @property
    def rare(self) -> Q:
        """The condition of an index that holds few records, if all that match are in one."""
        if self.status == "withdrawn":
            return Q(withdrawal__isnull=False)
        legacy = self.document_type == CERTIFICATE or self.status in ("valid", "expired", "revoked")
        return Q(document_type=CERTIFICATE) if legacy else Q()

    @property
    def conditions(self) -> list[Q]:
        """The filters. One that has an index comes first, or else an empty condition."""
        pack = Q(pack_id=Blank("pack")) if self.by_pack else Q()
        trust = Q(trust_level=self.trust_level) if self.trust_level else Q()
        kind = Q(document_type=self.document_type) if self.document_type else Q()
        status = has_status(self.status, Blank("now")) if self.status else Q()
        return [self.rare or pack or trust, *filter(None, (pack, trust, kind, status))]

    def entries(self, index: Q) -> Any:
        """The keys in a stretch of one index."""
        rows = Record.objects.filter(index, pk__gt=Blank("low"), pk__lt=Blank("high"))
        return rows.order_by("-pk" if self.newest_first else "pk").values_list("pk", flat=True)

    def rows(self, index: Q | None = None) -> QuerySet[Record, int]:
        """Those of them that pass the filters."""
        rows = self.entries(index := index or self.conditions[0])
        for condition in self.conditions[1:]:
            if condition != index:
                # Inside a CASE, it cannot tempt the database to a worse index.
                rows = rows.filter(Case(When(condition, then=True), default=False))
        # A match would tell something of a hidden record.
        return rows.visible() if self.by_pack or self.trust_level or self.by_name else rows

    def up_to(self, key: int) -> Blanks:
        """The bound that ends a span with this record."""
        return {"low": key - 1} if self.newest_first else {"high": key + 1}

    def after(self, key: int) -> Blanks:
        return {"high" if self.newest_first else "low": key}


class JoinedKeys(Subquery):
    """A subquery's primary keys as one text, with commas between."""

    template = "(SELECT group_concat(pk) FROM (%(subquery)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="array_to_string(ARRAY(%(subquery)s), ',')")


def _holds_text(names: Any) -> GreaterThan:
    return GreaterThan(StrIndex(names, Blank("text")), 0)


def _suffixes() -> QuerySet[Suffix]:
    """One for each place where a name holds the text, or the start of a long one."""
    return Suffix.objects.filter(start__gte=Blank("start"), start__lt=Blank("beyond"))


def _of_name(name_key: str, subquery: Callable[[Q], Subquery]) -> Case:
    """A subquery on the records of a model's or an operator's name, whichever this is."""
    model, operator = (subquery(Q(**{column: OuterRef(name_key)})) for column in ("model_key", "operator_key"))
    return Case(When(**{f"{name_key}__gt": 0}, then=model), default=operator)


@lru_cache(maxsize=256)
def _in_order(shape: Shape) -> Prepared:
    rows = shape.rows().filter(_holds_text("names")) if shape.by_name else shape.rows()
    return Prepared(lambda: rows[: shape.wanted], replan=shape.by_pack)


@lru_cache(maxsize=256)
def _reach(shape: Shape, names: int) -> Prepared:
    """No row unless more names than this hold the text. Else the key that a walk should go as far as, if any."""
    more = IsNull(Subquery(_suffixes().order_by("start").values("name_key")[names:][:1]), False)
    edge = Subquery(shape.entries(shape.conditions[0])[RECORDS_A_NAME * names :][:1])
    # Any table of one row would do.
    return Prepared(lambda: LogHead.objects.filter(more).values_list(edge), replan=shape.by_pack)


@lru_cache(maxsize=256)
def _soonest_names(shape: Shape, long_text: bool) -> Prepared:
    """The names that hold the text, each with its first record, soonest first. No other name can reach the page."""
    whole = Subquery(Name.objects.filter(pk=OuterRef("name_key")).values("folded"))
    holders = _suffixes().filter(_holds_text(whole)) if long_text else _suffixes()
    firsts = holders.annotate(first=_of_name("name_key", lambda name: Subquery(shape.rows(name)[:1])))
    order = OrderBy(F("first"), descending=shape.newest_first, nulls_last=True)
    # A record can be the first of both its names.
    return Prepared(lambda: firsts.values_list("first", "name_key").order_by(order).distinct()[: 2 * shape.wanted])


@lru_cache(maxsize=256)
def _first_of_each(shape: Shape) -> Prepared:
    keys = _of_name("pk", lambda name: JoinedKeys(shape.rows(name)[: shape.wanted]))
    return Prepared(lambda: Name.objects.filter(pk__in=Keys("names")).values_list(keys))


def _walk(shape: Shape, blanks: Blanks) -> list[int]:
    """For a name, this is quick only if it is common nearby."""
    return [key for (key,) in _in_order(shape)(**blanks)]


def _through_names(shape: Shape, blanks: Blanks) -> list[int]:
    """This costs a look-up for each name that holds the text, however far away its records are."""
    long_text = len(blanks["text"].encode()) > Suffix.LENGTH
    soonest = [(first, name) for first, name in _soonest_names(shape, long_text)(**blanks) if first]
    firsts = list(dict.fromkeys(first for first, _ in soonest))
    if len(firsts) >= shape.wanted:
        # These records alone would fill the page, so nothing beyond them is needed.
        blanks = blanks | shape.up_to(firsts[shape.wanted - 1])
    rows = _first_of_each(shape)(**blanks, names=[name for _, name in soonest]) if soonest else []
    return sorted({int(key) for (keys,) in rows if keys for key in keys.split(",")}, reverse=shape.newest_first)


def _search(shape: Shape, blanks: Blanks) -> list[int]:
    """Walks, in growing stretches, until that has cost about as much as going through the names would."""
    start = Suffix.start_of(blanks["text"])
    # No UTF-8 holds the byte 255.
    blanks = blanks | {"start": start, "beyond": start + b"\xff"}
    found: list[int] = []
    names = FEW_NAMES
    while reach := _reach(shape, names)(**blanks):
        ((edge,),) = reach
        found += _walk(shape, blanks | shape.up_to(edge) if edge else blanks)
        if len(found) >= shape.wanted or not edge:
            return found[: shape.wanted]
        blanks, names = blanks | shape.after(edge), 8 * names
    return (found + _through_names(shape, blanks))[: shape.wanted]


def first_matches(filters: Mapping[str, Any], now: datetime, span: Span, count: int) -> list[Record]:
    """For validated filters. `q` is part of a model or operator name."""
    text, pack, status = Name.searchable(filters.get("q", "")), filters.get("pack", "").lower(), filters.get("status")
    kind, trust = filters.get("documentType"), filters.get("trustLevel")
    shape = Shape(kind, status, trust, bool(pack), bool(text), span.order == "-pk", count)
    # One bound at each end: given two, SQLite seeks by one and reads its way to the other.
    low, high = status_span(status, now)
    blanks = {"text": text, "pack": pack, "now": now, "low": max(low, span.low), "high": min(high, span.high)}
    keys = _search(shape, blanks) if text and not shape.rare else _walk(shape, blanks)
    records = in_bulk(Record, keys)
    withdrawn = [(record, record.withdrawal_id) for record in records.values() if record.withdrawal_id]
    withdrawals = in_bulk(Withdrawal, [key for _, key in withdrawn])
    for record, key in withdrawn:
        record.withdrawal = withdrawals[key]
    return [records[key] for key in keys]
