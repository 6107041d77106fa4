"""Lists of records, for its API, pages, feed and exports."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.utils import timezone

from aioq_common.links import public_url
from aioq_common.paging import Page, Span, page_of
from aioq_common.prepared import Parameter, Prepared
from aioq_common.validation import validated_query
from registry import schemas
from registry.models import Record
from registry.search.distinct import distinct_values
from registry.search.filters import RegistryQuery
from registry.search.matching import first_keys, load_records
from registry.search.stored import summaries

SHOWN_PROMINENT = 6
_PROMINENT = Prepared(
    lambda: (
        Record.objects.filter(prominence__isnull=False, withdrawal=None)
        .order_by("-prominence", "-pk")
        .values_list("pk")[:SHOWN_PROMINENT]
    )
)


class _Found(NamedTuple):
    pk: int


def _page_of_keys(query: Mapping[str, Any], url: str, now: datetime) -> tuple[list[int], Page[_Found]]:
    filters = validated_query(RegistryQuery, query)
    page = page_of(lambda span, count: list(map(_Found, first_keys(filters, now, span, count))), filters, url)
    return [row.pk for row in page.rows], page


def records_page(query: Mapping[str, Any], url: str = "") -> Page[Record]:
    """One page for a raw query. Its links begin with `url`, which names no host, so they stay on the reader's."""
    keys, page = _page_of_keys(query, url, timezone.now())
    return Page(load_records(keys), page.next, page.previous)


def registry_page(query: Mapping[str, Any]) -> schemas.RegistryPage:
    keys, page = _page_of_keys(query, public_url("/api/certifications/registry"), now := timezone.now())
    return {"results": list(summaries(keys, now)), "next": page.next, "previous": page.previous}


def prominent_records() -> list[Record]:
    """For the home page: verified ones first, and then the newest. Its index holds none that it leaves out."""
    return load_records([key for (key,) in _PROMINENT()])


def listed_packs() -> list[str]:
    return distinct_values("pack_id")


def key_chunks(filters: Mapping[str, Any], now: datetime, size: int) -> Iterator[list[int]]:
    """Every match, newest first. Each chunk is its own query, so a slow reader holds no transaction."""
    span = Span()
    while chunk := first_keys(filters, now, span, size):
        yield chunk
        span = Span(high=chunk[-1])


def same_model_and_operator(record: Record, count: int, model_key: int | None = None) -> list[Record]:
    """The newest other records of this model, or that one, from the same domain or account. A name proves nothing."""
    if not record.owner:
        return []
    keys = _of_owner(count + 1)(owner=record.owner, model=model_key or record.model_key)
    return load_records([key for (key,) in keys if key != record.pk][:count])


@cache
def _of_owner(count: int) -> Prepared:
    rows = Record.objects.filter(owner=Parameter("owner"), model_key=Parameter("model")).visible()
    return Prepared(lambda: rows.order_by("-pk").values_list("pk")[:count])
