"""Finding the first records that match, at a cost that does not grow with the registry.

A search walks the newest records, which is quick for common words. Where that does not fill the page, it looks up
the records of each name that holds its rarest word.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from django.db.models import Case, IntegerField, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.expressions import F, OrderBy
from django.db.models.lookups import IsNull

from aioq.formats import records
from aioq_common.paging import Span
from aioq_common.prepared import ListParameter, Parameter, Prepared, execute, in_bulk
from registry.models import LogHead, Name, Record, Suffix, Withdrawal
from registry.search.columns import searchable
from registry.search.conditions import Parameters, SearchFilters, holds
from registry.search.folding import fold

# A word that fewer names hold is looked up through them at once.
FEW_NAMES = 128
# Walking this many records costs less than looking up one name.
RECORDS_PER_NAME = 8
# To find the rarest word, the names and records of the longest few are counted, up to so many.
COUNTED_WORDS, MANY_NAMES, MANY_RECORDS = 5, 2048, 2000
_PREFIXES = (records.REPORT_PREFIX, records.STUDY_PREFIX, records.CERTIFICATE_PREFIX)
_IDS = Prepared(lambda: Record.objects.filter(cert_id__in=ListParameter("ids", "text")).values_list("cert_id"))
# Each step finds a domain's next operator name in an index, where DISTINCT would read every record.
_NAMES_OF_DOMAIN = f"""WITH RECURSIVE used (name) AS (
    SELECT min(operator_key) FROM registry_record WHERE domain = %s
    UNION ALL SELECT (SELECT min(operator_key) FROM registry_record WHERE domain = %s AND operator_key > used.name)
    FROM used WHERE name IS NOT NULL
) SELECT name FROM used WHERE name IS NOT NULL LIMIT {FEW_NAMES}"""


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
    """Those of them whose names the filters leave possible."""
    possible = Q(name_key__gt=0) | Q(name_key__in=ListParameter("operators"))
    return _suffixes().filter(possible) if search.few_operators else _suffixes()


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


@lru_cache(maxsize=256)
def _in_order(search: SearchFilters) -> Prepared:
    return Prepared(lambda: search.rows()[: search.wanted], replan=search.replan)


@lru_cache(maxsize=256)
def _walk_limit(search: SearchFilters, names: int) -> Prepared:
    """No row unless more names than this hold the word. Else the key that a walk should go as far as, if any."""
    more = IsNull(Subquery(_holders(search).order_by("start").values("name_key")[names:][:1]), False)
    edge = Subquery(search.entries(search.conditions[0])[RECORDS_PER_NAME * names :][:1])
    # One model's or operator's records may be far fewer than the word's, so their first stretch is always walked.
    always = names == FEW_NAMES and not {"model_key", "operator_key", "domain"}.isdisjoint(search.columns)
    return Prepared(lambda: _select(edge) if always else _select(edge).filter(more), replan=search.replan)


@lru_cache(maxsize=256)
def _nearest_names(search: SearchFilters, checked: tuple[int, ...]) -> Prepared:
    """The names that hold the word, each with its first record, nearest first. No other name can reach the page.

    A name is skipped unless it also holds the words with these numbers.
    """
    whole = Subquery(Name.objects.filter(pk=OuterRef("name_key")).values("folded"))
    holders = _holders(search).filter(*(holds(whole, f"word{number}") for number in checked))
    firsts = holders.annotate(first=_of_name(search, "name_key", lambda name: Subquery(search.rows(name)[:1])))
    order = OrderBy(F("first"), descending=search.newest_first, nulls_last=True)
    # A record can be the first of both its names.
    return Prepared(lambda: firsts.values_list("first", "name_key").order_by(order).distinct()[: 2 * search.wanted])


@lru_cache(maxsize=256)
def _first_of_each(search: SearchFilters) -> Prepared:
    keys = _of_name(search, "pk", lambda name: JoinedKeys(search.rows(name)[: search.wanted]))
    return Prepared(lambda: Name.objects.filter(pk__in=ListParameter("names")).values_list(keys))


def _walk(search: SearchFilters, parameters: Parameters) -> list[int]:
    return [key for (key,) in _in_order(search)(**parameters)]


def _through_names(search: SearchFilters, parameters: Parameters, checked: tuple[int, ...]) -> list[int]:
    """This costs a look-up for each name that holds the word, however far away its records are."""
    nearest = [(first, name) for first, name in _nearest_names(search, checked)(**parameters) if first]
    firsts = list(dict.fromkeys(first for first, _ in nearest))
    if len(firsts) >= search.wanted:
        # These records alone would fill the page, so nothing beyond them is needed.
        parameters = parameters | search.up_to(firsts[search.wanted - 1])
    rows = _first_of_each(search)(**parameters, names=[name for _, name in nearest]) if nearest else []
    return sorted({int(key) for (keys,) in rows if keys for key in keys.split(",")}, reverse=search.newest_first)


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


def _rarest(counted: list[_Word]) -> tuple[int, list[int]]:
    """The number of the word to look up, and those of the words that must be in the same name."""
    if not counted:
        return 0, []
    rarest_of_side = {word.sides: word for word in sorted(counted, reverse=True)}
    rarest = min(rarest_of_side.values(), key=lambda word: word.cost)
    # Two words that only models hold, or only operators, can meet nowhere but in one name.
    beside = [word.number for word in counted if word.sides == rarest.sides and word != rarest]
    return rarest.number, [] if all(rarest.sides) else beside


def _few_operators(parameters: Parameters) -> list[int] | None:
    """The only operator names that a match can have, if the filters leave few."""
    if "operator_key" in parameters:
        return [parameters["operator_key"]]
    if "domain" not in parameters:
        return None
    names = [name for (name,) in execute(_NAMES_OF_DOMAIN, [parameters["domain"]] * 2).fetchall()]
    return names if len(names) < FEW_NAMES else None


def _search(search: SearchFilters, parameters: Parameters, words: list[str]) -> list[int]:
    """Walks, in growing stretches, until that has cost about as much as going through the names would."""
    if (operators := _few_operators(parameters)) is not None:
        search, parameters = search._replace(few_operators=True), parameters | {"operators": operators}
    rarest, checked = _rarest(counted := _counted(words))
    narrow = min(counted, key=lambda word: word.names, default=None)
    if narrow and narrow.number != rarest and narrow.names < FEW_NAMES and narrow.records == inf:
        # Its names may be long out of use, and no match is nearer than their first record.
        nearest = _nearest_names(search._replace(words=0), ())(**parameters | _suffix_range(words[narrow.number]))
        if not (first := nearest and nearest[0][0]):
            return []
        parameters = parameters | search.starting_at(first)
    if len(words[rarest].encode()) > Suffix.LENGTH:
        checked.append(rarest)
    parameters = parameters | _suffix_range(words[rarest])
    found: list[int] = []
    names = FEW_NAMES
    while reach := _walk_limit(search, names)(**parameters):
        ((edge,),) = reach
        found += _walk(search, parameters | search.up_to(edge) if edge else parameters)
        if len(found) >= search.wanted or not edge:
            return found[: search.wanted]
        parameters, names = parameters | search.after(edge), 8 * names
    return (found + _through_names(search, parameters, tuple(checked)))[: search.wanted]


def id_named(text: str) -> str | None:
    """The id of the record that this text names, whole or by its tail."""
    tail = fold(text).upper().lstrip("-")
    ids = [each for each in (tail, *(prefix + tail for prefix in _PREFIXES)) if records.CERT_ID.fullmatch(each)]
    # A short tail, which only a certificate can have, is more likely part of a name.
    return min((found for (found,) in _IDS(ids=ids)), default=None) if ids and len(tail) >= 8 else None


def load_records(keys: list[int]) -> list[Record]:
    found = in_bulk(Record, keys)
    withdrawn = [(record, record.withdrawal_id) for record in found.values() if record.withdrawal_id]
    withdrawals = in_bulk(Withdrawal, [key for _, key in withdrawn])
    for record, key in withdrawn:
        record.withdrawal = withdrawals[key]
    return [found[key] for key in keys]


def first_matches(filters: Mapping[str, Any], now: datetime, span: Span, count: int) -> list[Record]:
    return load_records(first_keys(filters, now, span, count))


def first_keys(filters: Mapping[str, Any], now: datetime, span: Span, count: int) -> list[int]:
    """For validated filters."""
    text = filters.get("q", "")
    words = sorted(dict.fromkeys(searchable(text).split()), key=len, reverse=True)
    if len(words) == 1 and (cert_id := id_named(text)):
        filters, words = {**filters, "certId": cert_id}, []
    search, parameters = SearchFilters.of(filters, words, now, span, count)
    by_name = words and not search.small_index
    return _search(search, parameters, words) if by_name else _walk(search, parameters)
