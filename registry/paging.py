"""Paging by primary key, newest first, at the same cost on every page."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
# Gets the first so many rows in an order.
Fetch = Callable[[QuerySet[M], str, int], list[M]]


class Page(NamedTuple, Generic[M]):
    rows: list[M]
    next: str | None
    previous: str | None


def first_rows(rows: QuerySet[M], order: str, count: int) -> list[M]:
    return list(rows.order_by(order)[:count])


def page_of(
    rows: QuerySet[M],
    query: Mapping[str, Any],
    url: str,
    fetch: Fetch[M] = first_rows,
) -> Page[M]:
    """A cursor is `b` (before) or `a` (after) and a key. `query` is validated, and is kept in the links."""
    limit, cursor = query["limit"], query.get("cursor", "")
    backwards = cursor.startswith("a")
    if cursor:
        rows = rows.filter(pk__gt=int(cursor[1:])) if backwards else rows.filter(pk__lt=int(cursor[1:]))
    found = fetch(rows, "pk" if backwards else "-pk", limit + 1)
    more, found = len(found) > limit, found[:limit]
    if backwards:
        found.reverse()
    older, newer = (True, more) if backwards else (more, bool(cursor))

    def link(cursor: str) -> str:
        return f"{url}?{urlencode({**query, 'cursor': cursor})}"

    return Page(
        found,
        link(f"b{found[-1].pk}") if found and older else None,
        link(f"a{found[0].pk}") if found and newer else None,
    )
