"""Looking up records through the names that hold a word, which costs the same however far away the records are."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from django.db.models import Case, IntegerField, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.expressions import F, OrderBy
from django.db.models.functions import Coalesce, Length
from django.db.models.lookups import GreaterThanOrEqual

from aioq_common.prepared import ListParameter, Parameter, Prepared
from registry.models import LogHead, Name, Record, Suffix
from registry.search.columns import LABEL_BYTES
from registry.search.conditions import Parameters, SearchFilters, holds
from registry.search.distinct import distinct_values

# A word that fewer names hold is looked up through them after the first walk.
FEW_NAMES = 128
# To find the rarest word, the names and records of the longest few are counted, up to so many.
COUNTED_WORDS, MANY_NAMES, MANY_RECORDS = 4, 2048, 2000


class JoinedKeys(Subquery):
    """A subquery's primary keys as one text, with commas between."""

    template = "(SELECT group_concat(pk) FROM (%(subquery)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="array_to_string(ARRAY(%(subquery)s), ',')")


class RowCount(Subquery):
    template = "(SELECT count(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()


def _suffixes() -> QuerySet[Suffix]:
    """One for each place where a name holds the word, or the start of a long one."""
    return Suffix.objects.filter(start__gte=Parameter("start"), start__lt=Parameter("beyond"))


def _holders(search: SearchFilters) -> QuerySet[Suffix]:
    """Those of them whose names the other words and the filters leave possible."""
    holders = _suffixes().filter(*(holds(_of_holder("folded"), f"word{number}") for number in search.in_one_name))
    if search.few_operators:
        holders = holders.filter(Q(name_key__gt=0) | Q(name_key__in=ListParameter("operators")))
    if "model_key" in search.columns:
        # A model's name is part of its labels, unless one was cut short.
        may_be_cut = GreaterThanOrEqual(Length(_of_holder("folded")), LABEL_BYTES // 4)
        holders = holders.filter(Q(name_key__lt=0) | holds(_of_holder("folded"), "model") | may_be_cut)
    return holders


def _of_holder(column: str) -> Subquery:
    return Subquery(Name.objects.filter(pk=OuterRef("name_key")).values(column))


def _suffix_range(word: str) -> Parameters:
    # No UTF-8 holds the byte 255.
    return {"start": Suffix.start_of(word), "beyond": Suffix.start_of(word) + b"\xff"}


def _of_name(search: SearchFilters, name_key: str, subquery: Callable[[Q], Subquery]) -> Case:
    """A subquery on the records of a model's or an operator's name, whichever this is."""
    model, operator = Q(label_key=OuterRef(name_key)), Q(operator_key=OuterRef(name_key))
    if "model_key" in search.columns and search.words == 1:
        # The index of pairs holds no names, so it is the better one only with no second word to check.
        operator &= Q(model_key=Parameter("model_key"))
    return Case(When(**{f"{name_key}__gt": 0}, then=subquery(model)), default=subquery(operator))


def _select(*columns: Any) -> Any:
    # The ORM needs a table to select subqueries from, and LogHead always has exactly one row.
    return LogHead.objects.values_list(*columns)


def _spread() -> Any:
    """How many models and how many operators hold a word, and how many records each kind has."""
    counts = []
    for side, column in (("name_key__gt", "label_key__in"), ("name_key__lt", "operator_key__in")):
        names = _suffixes().filter(**{side: 0}).order_by("start").values("name_key")
        theirs = Record.objects.filter(**{column: names[:FEW_NAMES]}).values("pk")
        counts += [RowCount(names[:MANY_NAMES]), RowCount(theirs[:MANY_RECORDS])]
    return _select(*counts)


_SPREAD = Prepared(_spread)


def _latest() -> Any:
    """Any name in use since `high` ends the look, so a common word does not cost a read of all its names."""
    names = _suffixes().annotate(latest=_of_holder("latest")).values("latest")
    return _select(
        Coalesce(Subquery(names.filter(latest__gte=Parameter("high"))[:1]), Subquery(names.order_by("-latest")[:1]))
    )


_LATEST = Prepared(_latest)


def horizon(words: list[str], high: int) -> int:
    """A key, no higher than `high`, below which every record that holds all the words lies."""
    for word in words[:COUNTED_WORDS]:
        ((latest,),) = _LATEST(high=high, **_suffix_range(word))
        high = min(high, (latest or 0) + 1)
    return high


@lru_cache(maxsize=256)
def _holder_after(search: SearchFilters, count: int) -> Prepared:
    return Prepared(lambda: _holders(search).order_by("start").values_list("name_key")[count:][:1])


@lru_cache(maxsize=256)
def _nearest_names(search: SearchFilters) -> Prepared:
    """The names that hold the word, each with its first record, nearest first. No other name can reach the page."""
    firsts = _holders(search).annotate(first=_of_name(search, "name_key", lambda name: Subquery(search.rows(name)[:1])))
    order = OrderBy(F("first"), descending=search.newest_first, nulls_last=True)
    # A record can be the first of both its names.
    return Prepared(lambda: firsts.values_list("first", "name_key").order_by(order).distinct()[: 2 * search.wanted])


@lru_cache(maxsize=256)
def _first_of_each(search: SearchFilters) -> Prepared:
    keys = _of_name(search, "pk", lambda name: JoinedKeys(search.rows(name)[: search.wanted]))
    return Prepared(lambda: Name.objects.filter(pk__in=ListParameter("names")).values_list(keys))


class _Word(NamedTuple):
    """How common a word is, as far as that was counted."""

    records: float
    names: int
    number: int
    # Whether any model holds it, and whether any operator does.
    sides: tuple[bool, bool]

    @property
    def cost(self) -> tuple[float, bool, int]:
        # A few names with many records can hold most of the registry, so a middling number of names is safer.
        return self.records, not FEW_NAMES <= self.names < MANY_NAMES, self.names


def _estimate(names: int, counted: int) -> float:
    """The records of so many names, from those of the first few. It is infinite where a count was cut short."""
    return inf if names == MANY_NAMES or counted == MANY_RECORDS else counted * max(names / FEW_NAMES, 1)


def _counted(words: list[str]) -> list[_Word]:
    counted = []
    for number, word in enumerate(words[:COUNTED_WORDS] if len(words) > 1 else ()):
        for models, of_models, operators, of_operators in _SPREAD(**_suffix_range(word)):
            size = _estimate(models, of_models) + _estimate(operators, of_operators)
            counted.append(_Word(size, models + operators, number, (bool(models), bool(operators))))
    return counted


def _ways(counted: list[_Word]) -> Iterator[tuple[int, list[int]]]:
    """The cheapest first: the number of a word to look up, and those of the words that must be in the same name."""
    rarest_of_side = {word.sides: word for word in sorted(counted, reverse=True)}
    for rarest in sorted(rarest_of_side.values(), key=lambda word: word.cost):
        # Two words that only models hold, or only operators, can meet nowhere but in one name.
        beside = [word.number for word in counted if word.sides == rarest.sides and word != rarest]
        yield rarest.number, [] if all(rarest.sides) else beside


def _few_operators(parameters: Parameters) -> list[int] | None:
    """The only operator names that a match can have, if the filters leave few."""
    if "operator_key" in parameters:
        return [parameters["operator_key"]]
    if "domain" not in parameters:
        return None
    names = distinct_values("operator_key", domain=parameters["domain"], limit=FEW_NAMES)
    return names if len(names) < FEW_NAMES else None


class Lookup(NamedTuple):
    """Of one word of a search."""

    search: SearchFilters
    parameters: Parameters

    def has_more_names_than(self, count: int) -> bool:
        return bool(_holder_after(self.search, count)(**self.parameters))

    def first_keys(self, low: int, high: int) -> list[int]:
        """This costs a descent of an index for each name."""
        search, parameters = self.search, self.parameters | {"low": low, "high": high}
        nearest = [(first, name) for first, name in _nearest_names(search)(**parameters) if first]
        firsts = list(dict.fromkeys(first for first, _ in nearest))
        if len(firsts) >= search.wanted:
            # These records alone would fill the page, so nothing beyond them is needed.
            parameters = parameters | search.up_to(firsts[search.wanted - 1])
        rows = _first_of_each(search)(**parameters, names=[name for _, name in nearest]) if nearest else []
        return sorted({int(key) for (keys,) in rows if keys for key in keys.split(",")}, reverse=search.newest_first)


def cheapest_lookup(search: SearchFilters, parameters: Parameters, words: list[str]) -> Lookup:
    operators, lookups = _few_operators(parameters), []
    for number, beside in list(_ways(_counted(words))) or [(0, [])]:
        # The table of suffixes holds only the start of a long word.
        checked = (*beside, number) if len(words[number].encode()) > Suffix.LENGTH else tuple(beside)
        narrowed = search._replace(few_operators=operators is not None, in_one_name=checked)
        lookups.append(Lookup(narrowed, parameters | _suffix_range(words[number]) | {"operators": operators}))
    # One that no name passes costs nothing, however common its word.
    return next((lookup for lookup in lookups[1:] if not lookup.has_more_names_than(0)), lookups[0])
