"""The registry as CSV and as JSON Lines, a chunk at a time."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from django.utils import timezone

from aioq.formats.csv_cells import guarded_throughout
from aioq.formats.identity import UNVERIFIED
from registry.search.listing import key_chunks
from registry.search.stored import signed_lines, summaries

# Small enough to stay in the processor's cache, and for the server to hold a few for a slow reader.
CHUNK = 250
COLUMNS = (
    "certId",
    "documentType",
    "modelName",
    "modelVersion",
    "operator",
    "operatorUrl",
    "packId",
    "packVersion",
    "score",
    "gateBScore",
    "trustLevel",
    "issuedAt",
    "effectiveStatus",
    "url",
    "verifiedDomain",
)


def csv_chunks(filters: Mapping[str, Any]) -> Iterator[str]:
    # Most names come again and again.
    now, guarded = timezone.now(), lru_cache(maxsize=8192)(guarded_throughout)
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    for keys in key_chunks(filters, now, CHUNK):
        csv.writer(text := io.StringIO()).writerows(_cells(row, guarded) for row in summaries(keys, now))
        yield text.getvalue()


def _cells(row: Any, guarded: Callable[[str | None], object]) -> Sequence[object]:
    """In the order of COLUMNS. Those that are not guarded are numbers, times, or the registry's own words."""
    if "withdrawal" in row:
        return [(row | {"effectiveStatus": "withdrawn"}).get(column) for column in COLUMNS]
    return (
        row["certId"],
        row["documentType"],
        guarded(row["modelName"]),
        guarded(row["modelVersion"]),
        guarded(row["operator"]["name"]),
        guarded(row["operator"]["url"]),
        guarded(row["packId"]),
        guarded(row["packVersion"]),
        row["score"],
        row["gateBScore"],
        row["trustLevel"],
        row["issuedAt"],
        row["effectiveStatus"],
        row["url"],
        row["verifiedDomain"] or UNVERIFIED,
    )


def jsonl_chunks(filters: Mapping[str, Any]) -> Iterator[bytes]:
    for keys in key_chunks(filters, timezone.now(), CHUNK):
        yield b"".join(signed_lines(keys))
