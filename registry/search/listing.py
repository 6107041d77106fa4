"""Lists of records, for its API, pages, feed and exports."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any

from django.utils import timezone

from aioq.formats import schemas
from aioq_common.links import public_url
from aioq_common.paging import Span, page_of
from aioq_common.validation import validated_query
from registry.documents import summary
from registry.models import Record
from registry.search.filters import RegistryQuery
from registry.search.matching import first_matches


def registry_page(query: Mapping[str, Any], path: str = "/api/certifications/registry") -> schemas.RegistryPage:
    """One page of summaries for a raw query, with links to its neighbours at `path`."""
    filters, now = validated_query(RegistryQuery, query), timezone.now()
    page = page_of(partial(first_matches, filters, now), filters, public_url(path))
    return {"results": [summary(record, now) for record in page.rows], "next": page.next, "previous": page.previous}


def record_chunks(filters: Mapping[str, Any], now: datetime, size: int) -> Iterator[list[Record]]:
    """Every match, newest first. Each chunk is its own query, so a slow reader holds no transaction."""
    span = Span()
    while chunk := first_matches(filters, now, span, size):
        yield chunk
        span = Span(high=chunk[-1].pk)


def same_model_and_operator(record: Record, count: int) -> list[Record]:
    """The newest other records of this model from the same domain or account. A name proves nothing."""
    if not record.owner:
        return []
    rows = Record.objects.filter(owner=record.owner, model_key=record.model_key)
    return list(rows.exclude(pk=record.pk).visible().select_related("withdrawal").order_by("-pk")[:count])
