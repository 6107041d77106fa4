"""Finding the first records that match, at a cost that does not grow with the registry.

A search walks the newest records, which is quick for common words, and skips to where its words were last in use.
Where that does not fill the page, it looks up the records of each name that holds its rarest word.
"""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from aioq.formats import records
from aioq_common.paging import Span
from aioq_common.prepared import ListParameter, Prepared, in_bulk
from registry.models import Record, Withdrawal
from registry.search import by_name
from registry.search.columns import searchable
from registry.search.conditions import Parameters, SearchFilters
from registry.search.folding import fold

# Walking this many records costs less than looking up one name.
RECORDS_PER_NAME = 8
_PREFIXES = (records.REPORT_PREFIX, records.STUDY_PREFIX, records.CERTIFICATE_PREFIX)
_IDS = Prepared(lambda: Record.objects.filter(cert_id__in=ListParameter("ids", "text")).values_list("cert_id"))


@lru_cache(maxsize=256)
def _in_order(search: SearchFilters) -> Prepared:
    return Prepared(lambda: search.rows()[: search.wanted], replan=search.replan)


@lru_cache(maxsize=256)
def _edge(search: SearchFilters, entries: int) -> Prepared:
    """The key so many entries along the index that a walk reads, if it has that many."""
    return Prepared(lambda: search.entries(search.conditions[0]).values_list("pk")[entries:][:1], replan=search.replan)


def _walk(search: SearchFilters, parameters: Parameters) -> list[int]:
    return [key for (key,) in _in_order(search)(**parameters)]


def _search(search: SearchFilters, parameters: Parameters, words: list[str]) -> list[int]:
    """Walks, in growing stretches, until that has cost about as much as going through the names would."""
    found: list[int] = []

    def ends_within(names: int) -> bool:
        """Walks on, for what it would cost to look up so many names."""
        edge = _edge(search, RECORDS_PER_NAME * names)(**parameters)
        found.extend(_walk(search, parameters | search.up_to(*edge[0]) if edge else parameters))
        parameters.update(search.after(*edge[0]) if edge else {})
        return len(found) >= search.wanted or not edge

    if ends_within(names := by_name.FEW_NAMES):
        return found
    if search.newest_first:
        parameters["high"] = by_name.horizon(words, parameters["high"])
    # Finding the rarest of several words costs about as much as this.
    if len(words) > 1 and ends_within(4 * names):
        return found
    lookup = by_name.cheapest_lookup(search, parameters, words)
    if lookup.search.few_operators and lookup.has_more_names_than(names):
        # No index leads from a model's name to one operator, so walking all that operator's records costs less.
        return found + _walk(search, parameters)
    while lookup.has_more_names_than(names):
        if ends_within(names):
            return found
        names *= 4
    return found + lookup.first_keys(parameters["low"], parameters["high"])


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


def first_keys(filters: Mapping[str, Any], now: datetime, span: Span, count: int) -> list[int]:
    """For validated filters."""
    text = filters.get("q", "")
    words = sorted(dict.fromkeys(searchable(text).split()), key=len, reverse=True)
    if len(words) == 1 and (cert_id := id_named(text)):
        filters, words = {**filters, "certId": cert_id}, []
    search, parameters = SearchFilters.of(filters, words, now, span, count)
    return _search(search, parameters, words)[:count] if words and not search.small_index else _walk(search, parameters)
