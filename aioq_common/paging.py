"""Paging by primary key, newest first, at the same cost on every page."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from urllib.parse import urlencode

from rest_framework import serializers

LAST_KEY = 2**63 - 1


class Keyed(Protocol):
    @property
    def pk(self) -> Any: ...


M = TypeVar("M", bound=Keyed)


class Span(NamedTuple):
    """The keys between two others, and the order to read them in."""

    low: int = 0
    high: int = LAST_KEY
    order: str = "-pk"


class Page(NamedTuple, Generic[M]):
    rows: list[M]
    next: str | None
    previous: str | None


class Paging(serializers.Serializer):
    limit = serializers.IntegerField(default=25, min_value=1, help_text="More than 100 gives 100.")
    cursor = serializers.RegexField(r"^[ab][0-8]?[0-9]{1,18}$", required=False, help_text="From `next` or `previous`.")

    def validate_limit(self, limit: int) -> int:
        return min(limit, 100)


def page_of(fetch: Callable[[Span, int], list[M]], query: Mapping[str, Any], url: str) -> Page[M]:
    """`fetch` gives the first so many rows of a span. `query` is validated, and is kept in the links.

    A cursor is `b` (before) or `a` (after) and a key.
    """
    limit, cursor = query["limit"], query.get("cursor", "")
    backwards = cursor.startswith("a")
    span = Span(low=int(cursor[1:]), order="pk") if backwards else Span(high=int(cursor[1:] or LAST_KEY))
    found = fetch(span, limit + 1)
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
