"""The registry as CSV and as JSON Lines, a chunk at a time."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any

import orjson
from django.utils import timezone

from aioq.formats.csv_cells import guarded_throughout
from aioq.formats.identity import UNVERIFIED
from registry.documents import hidden_document, summary
from registry.search.listing import record_chunks

# The server buffers a few chunks for a slow reader.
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
    now = timezone.now()
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    for chunk in record_chunks(filters, now, CHUNK):
        writer = csv.writer(text := io.StringIO())
        for record in chunk:
            row: dict[str, Any] = dict(summary(record, now))
            if record.hidden:
                row["effectiveStatus"] = "withdrawn"
            else:
                row |= {"operator": row["operator"]["name"], "operatorUrl": row["operator"]["url"]}
                row["verifiedDomain"] = row["verifiedDomain"] or UNVERIFIED
            writer.writerow(guarded_throughout(row.get(column)) for column in COLUMNS)
        yield text.getvalue()


def jsonl_chunks(filters: Mapping[str, Any]) -> Iterator[bytes]:
    for chunk in record_chunks(filters, timezone.now(), CHUNK):
        documents = (hidden_document(record) if record.hidden else record.signed for record in chunk)
        yield b"\n".join(map(orjson.dumps, documents)) + b"\n"
