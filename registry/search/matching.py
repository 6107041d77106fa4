"""Finding the first records that match, at a cost that does not grow with the registry."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.expressions import F, OrderBy
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan, IsNull

from aioq.formats.records import CERTIFICATE
from aioq_common.paging import Span
from aioq_common.prepared import ListParameter, Parameter, Prepared, in_bulk
from registry.models import LogHead, Name, Record, Suffix, Withdrawal, has_status, status_span

Parameters = dict[str, Any]
# A text that fewer names hold is looked up through them at once.
FEW_NAMES = 128
# Walking this many records costs less than looking up one name.
RECORDS_PER_NAME = 8


class SearchFilters(NamedTuple):
    """The filters that shape a search's SQL. Each combination is compiled once."""

    document_type: str | None
    status: str | None
    trust_level: str | None
    by_pack: bool
    by_name: bool
    newest_first: bool
    wanted: int

    @property
    def small_index(self) -> Q:
        """The condition of an index that holds few records, if all that match are in one."""
        if self.status == "withdrawn":
            return Q(withdrawal__isnull=False)
        legacy = self.document_type == CERTIFICATE or self.status in ("valid", "expired", "revoked")
        return Q(document_type=CERTIFICATE) if legacy else Q()

    @property
    def conditions(self) -> list[Q]:
        """The filters. One that has an index comes first, or else an empty condition."""
        pack = Q(pack_id=Parameter("pack")) if self.by_pack else Q()
        trust = Q(trust_level=self.trust_level) if self.trust_level else Q()
        kind = Q(document_type=self.document_type) if self.document_type else Q()
        status = has_status(self.status, Parameter("now")) if self.status else Q()
        return [self.small_index or pack or trust, *filter(None, (pack, trust, kind, status))]

    def entries(self, index: Q) -> Any:
        """The keys in a stretch of one index."""
        rows = Record.objects.filter(index, pk__gt=Parameter("low"), pk__lt=Parameter("high"))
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

    def up_to(self, key: int) -> Parameters:
        """The bound that ends a span with this record."""
        return {"low": key - 1} if self.newest_first else {"high": key + 1}

    def after(self, key: int) -> Parameters:
        return {"high" if self.newest_first else "low": key}


class JoinedKeys(Subquery):
    """A subquery's primary keys as one text, with commas between."""

    template = "(SELECT group_concat(pk) FROM (%(subquery)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="array_to_string(ARRAY(%(subquery)s), ',')")


def _holds_text(names: Any) -> GreaterThan:
    return GreaterThan(StrIndex(names, Parameter("text")), 0)


def _suffixes() -> QuerySet[Suffix]:
    """One for each place where a name holds the text, or the start of a long one."""
    return Suffix.objects.filter(start__gte=Parameter("start"), start__lt=Parameter("beyond"))


def _of_name(name_key: str, subquery: Callable[[Q], Subquery]) -> Case:
    """A subquery on the records of a model's or an operator's name, whichever this is."""
    model, operator = (subquery(Q(**{column: OuterRef(name_key)})) for column in ("model_key", "operator_key"))
    return Case(When(**{f"{name_key}__gt": 0}, then=model), default=operator)


@lru_cache(maxsize=256)
def _in_order(search: SearchFilters) -> Prepared:
    rows = search.rows().filter(_holds_text("names")) if search.by_name else search.rows()
    return Prepared(lambda: rows[: search.wanted], replan=search.by_pack)


@lru_cache(maxsize=256)
def _walk_limit(search: SearchFilters, names: int) -> Prepared:
    """No row unless more names than this hold the text. Else the key that a walk should go as far as, if any."""
    more = IsNull(Subquery(_suffixes().order_by("start").values("name_key")[names:][:1]), False)
    edge = Subquery(search.entries(search.conditions[0])[RECORDS_PER_NAME * names :][:1])
    # The ORM needs a table to select these two subqueries from, and LogHead always has exactly one row.
    return Prepared(lambda: LogHead.objects.filter(more).values_list(edge), replan=search.by_pack)


@lru_cache(maxsize=256)
def _nearest_names(search: SearchFilters, long_text: bool) -> Prepared:
    """The names that hold the text, each with its first record, nearest first. No other name can reach the page."""
    whole = Subquery(Name.objects.filter(pk=OuterRef("name_key")).values("folded"))
    holders = _suffixes().filter(_holds_text(whole)) if long_text else _suffixes()
    firsts = holders.annotate(first=_of_name("name_key", lambda name: Subquery(search.rows(name)[:1])))
    order = OrderBy(F("first"), descending=search.newest_first, nulls_last=True)
    # A record can be the first of both its names.
    return Prepared(lambda: firsts.values_list("first", "name_key").order_by(order).distinct()[: 2 * search.wanted])


@lru_cache(maxsize=256)
def _first_of_each(search: SearchFilters) -> Prepared:
    keys = _of_name("pk", lambda name: JoinedKeys(search.rows(name)[: search.wanted]))
    return Prepared(lambda: Name.objects.filter(pk__in=ListParameter("names")).values_list(keys))


def _walk(search: SearchFilters, parameters: Parameters) -> list[int]:
    """For a name, this is quick only if it is common nearby."""
    return [key for (key,) in _in_order(search)(**parameters)]


def _through_names(search: SearchFilters, parameters: Parameters) -> list[int]:
    """This costs a look-up for each name that holds the text, however far away its records are."""
    long_text = len(parameters["text"].encode()) > Suffix.LENGTH
    nearest = [(first, name) for first, name in _nearest_names(search, long_text)(**parameters) if first]
    firsts = list(dict.fromkeys(first for first, _ in nearest))
    if len(firsts) >= search.wanted:
        # These records alone would fill the page, so nothing beyond them is needed.
        parameters = parameters | search.up_to(firsts[search.wanted - 1])
    rows = _first_of_each(search)(**parameters, names=[name for _, name in nearest]) if nearest else []
    return sorted({int(key) for (keys,) in rows if keys for key in keys.split(",")}, reverse=search.newest_first)


def _search(search: SearchFilters, parameters: Parameters) -> list[int]:
    """Walks, in growing stretches, until that has cost about as much as going through the names would."""
    start = Suffix.start_of(parameters["text"])
    # No UTF-8 holds the byte 255.
    parameters = parameters | {"start": start, "beyond": start + b"\xff"}
    found: list[int] = []
    names = FEW_NAMES
    while reach := _walk_limit(search, names)(**parameters):
        ((edge,),) = reach
        found += _walk(search, parameters | search.up_to(edge) if edge else parameters)
        if len(found) >= search.wanted or not edge:
            return found[: search.wanted]
        parameters, names = parameters | search.after(edge), 8 * names
    return (found + _through_names(search, parameters))[: search.wanted]


def first_matches(filters: Mapping[str, Any], now: datetime, span: Span, count: int) -> list[Record]:
    """For validated filters. `q` is part of a model or operator name."""
    text, pack, status = Name.searchable(filters.get("q", "")), filters.get("pack", "").lower(), filters.get("status")
    kind, trust = filters.get("documentType"), filters.get("trustLevel")
    search = SearchFilters(kind, status, trust, bool(pack), bool(text), span.order == "-pk", count)
    # One bound at each end: given two, SQLite seeks by one and reads its way to the other.
    low, high = status_span(status, now)
    parameters = {"text": text, "pack": pack, "now": now, "low": max(low, span.low), "high": min(high, span.high)}
    keys = _search(search, parameters) if text and not search.small_index else _walk(search, parameters)
    records = in_bulk(Record, keys)
    withdrawn = [(record, record.withdrawal_id) for record in records.values() if record.withdrawal_id]
    withdrawals = in_bulk(Withdrawal, [key for _, key in withdrawn])
    for record, key in withdrawn:
        record.withdrawal = withdrawals[key]
    return [records[key] for key in keys]
