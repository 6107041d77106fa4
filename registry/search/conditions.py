"""A list's filters as conditions on records, and the index that answers them."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple, Self

from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from aioq.formats.records import CERTIFICATE, STUDY
from aioq_common.paging import LAST_KEY, Span
from aioq_common.prepared import Parameter
from registry.models import Record, has_status, position, status_span
from registry.search.columns import model_key, operator_key
from registry.search.folding import fold

Parameters = dict[str, Any]
# Columns that a filter gives a value. The first of these sets that a query has is its best index.
_INDEXES = (
    ("operator_key", "model_key"),
    ("owner", "model_key"),
    ("operator_key",),
    ("domain",),
    ("model_key",),
)
_DAY = 86_400_000 << 20


def holds(text: Any, parameter: str) -> GreaterThan:
    return GreaterThan(StrIndex(text, Parameter(parameter)), 0)


class SearchFilters(NamedTuple):
    """The filters that shape a search's SQL. Each combination is compiled once."""

    document_type: str | None
    status: str | None
    trust_level: str | None
    verified: str | None
    columns: tuple[str, ...]
    words: int
    newest_first: bool
    wanted: int
    # For a look-up by name: whether it has a list of operators, and the numbers of the words that a name must hold.
    few_operators: bool = False
    in_one_name: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, filters: Mapping[str, Any], words: list[str], now: datetime, span: Span, count: int
    ) -> tuple[Self, Parameters]:
        model, operator, domain = (filters.get(name) for name in ("model", "operator", "domain"))
        given = {
            "model_key": model and model_key(model),
            "operator_key": operator and operator_key(operator),
            "domain": domain,
            "owner": model and domain,
            "pack_id": filters.get("pack", "").lower(),
            "cert_id": filters.get("certId"),
        }
        values = {column: value for column, value in given.items() if value}
        kind, status, trust, verified = map(filters.get, ("documentType", "status", "trustLevel", "verified"))
        # One bound at each end: given two, SQLite seeks by one and reads its way to the other.
        lows, highs = zip(
            span[:2], status_span(status, now), _days(filters.get("from"), filters.get("to")), strict=True
        )
        parameters = values | {
            "now": now,
            "model": fold(model or ""),
            "low": min(max(lows), LAST_KEY),
            "high": max(min(highs), 0),
        }
        search = cls(kind, status, trust, verified, tuple(values), len(words), span.order == "-pk", count)
        return search, parameters | {f"word{number}": word for number, word in enumerate(words)}

    @property
    def small_index(self) -> Q:
        """The condition of an index that holds few records, if all that match are in one."""
        if "cert_id" in self.columns:
            return Q(cert_id=Parameter("cert_id"))
        if self.status == "withdrawn":
            return Q(withdrawal__isnull=False)
        legacy = self.document_type == CERTIFICATE or self.status in ("valid", "expired", "revoked")
        return Q(document_type=CERTIFICATE) if legacy else Q()

    @property
    def conditions(self) -> list[Q]:
        """The filters. The one with the best index comes first, or else an empty condition."""
        equal = {column: Q(**{column: Parameter(column)}) for column in self.columns}
        named = next((Q(*map(equal.pop, index)) for index in _INDEXES if set(index) <= set(equal)), Q())
        verified = Q(domain__isnull=self.verified == "false") if self.verified else Q()
        trust = Q(trust_level=self.trust_level) if self.trust_level else Q()
        kind = Q(document_type=self.document_type) if self.document_type else Q()
        status = has_status(self.status, Parameter("now")) if self.status else Q()
        study = kind if self.document_type == STUDY else Q()
        best = self.small_index or named or study or equal.get("pack_id") or verified or trust
        return [best, *filter(None, (named, *equal.values(), verified, trust, kind, status))]

    @property
    def replan(self) -> bool:
        """PostgreSQL must see the values where one pack may have no records, or where it would guess too few."""
        others = filter(None, (self.document_type, self.status, self.trust_level, self.verified))
        return "pack_id" in self.columns or bool(self.columns) + len(list(others)) > 1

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
        rows = rows.filter(*(holds("names", f"word{number}") for number in range(self.words)))
        # A match would tell something of a hidden record.
        telling = set(self.columns) - {"cert_id"} or self.trust_level or self.verified or self.words
        return rows.visible() if telling else rows

    def up_to(self, key: int) -> Parameters:
        """The bound that ends a span with this record."""
        return {"low": key - 1} if self.newest_first else {"high": key + 1}

    def after(self, key: int) -> Parameters:
        return {"high" if self.newest_first else "low": key}


def _days(first: date | None, last: date | None) -> tuple[int, int]:
    """Keys between which the records of these days lie."""
    low = position(datetime.combine(first, time(), UTC)) - 1 if first else 0
    return low, position(datetime.combine(last, time(), UTC)) + _DAY if last else LAST_KEY
