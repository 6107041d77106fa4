"""Filtering the registry, for its API, pages, feed and exports."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any

from django.utils import timezone

from aioq.canonical import Document
from registry.documents import summary
from registry.links import public_url
from registry.models import Record, RecordQuerySet
from registry.paging import Fetch, first_rows, page_of
from registry.search import first_matches
from registry.serializers import RegistryQuery
from registry.validation import validated_query

CHUNK = 1000


def _filtered(filters: Mapping[str, Any], now: datetime) -> RecordQuerySet:
    rows = Record.objects.select_related("withdrawal")
    if "documentType" in filters:
        rows = rows.filter(document_type=filters["documentType"])
    if "status" in filters:
        rows = rows.with_status(filters["status"], now)
    if "pack" in filters:
        rows = rows.filter(pack_id=filters["pack"].lower())
    if "trustLevel" in filters:
        rows = rows.filter(trust_level=filters["trustLevel"])
    # Matching one of these would tell something of a hidden record.
    return rows.visible() if any(filters.get(name) for name in ("q", "pack", "trustLevel")) else rows


def _fetcher(filters: Mapping[str, Any]) -> Fetch[Record]:
    return partial(first_matches, filters["q"]) if filters.get("q") else first_rows


def registry_page(query: Mapping[str, Any], path: str = "/api/certifications/registry") -> Document:
    """One page of summaries for a raw query, with links to its neighbours at `path`."""
    filters, now = validated_query(RegistryQuery, query), timezone.now()
    page = page_of(_filtered(filters, now), filters, public_url(path), _fetcher(filters))
    return {
        "results": [summary(record, now) for record in page.rows],
        "next": page.next,
        "previous": page.previous,
    }


def record_chunks(filters: Mapping[str, Any], now: datetime) -> Iterator[list[Record]]:
    """Every match, newest first. Each chunk is its own query, so a slow reader holds no transaction."""
    rows = remaining = _filtered(filters, now)
    while chunk := _fetcher(filters)(remaining, "-pk", CHUNK):
        yield chunk
        remaining = rows.filter(pk__lt=chunk[-1].pk)


def same_model_and_operator(record: Record, count: int) -> list[Record]:
    """The newest other records under the same two names."""
    rows = Record.objects.filter(operator_key=record.operator_key, model_key=record.model_key)
    return list(rows.exclude(pk=record.pk).visible().select_related("withdrawal").order_by("-pk")[:count])
