"""The registry as CSV and as JSON Lines, a chunk at a time."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import orjson
from django.db.models import Case, Func, Value, When
from django.utils import timezone
from django.utils.encoding import force_bytes

from aioq.formats.csv_cells import guarded_throughout
from aioq.formats.identity import UNVERIFIED
from aioq.formats.records import STATUSES
from aioq.formats.signatures import signature_fields
from aioq_common.prepared import ListParameter, Parameter, Prepared
from registry.documents import hidden_document, summary_of
from registry.models import Record, has_status
from registry.search.listing import key_chunks
from registry.search.matching import load_records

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


class Undecoded(Func):
    """A text that is wanted as bytes. SQLite can give them, which saves a fifth of an export's time."""

    template = "%(expressions)s"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="CAST(%(expressions)s AS BLOB)")


def _rows(*columns: Any) -> Prepared:
    """Making a `Record` of each row would take longer than all the rest of an export.

    They are oldest first, since a disk reads ahead only in that direction.
    """
    rows = Record.objects.filter(pk__in=ListParameter("keys")).order_by("pk")
    return Prepared(lambda: rows.values_list("pk", "withdrawal", *columns))


_STATUS = Case(*(When(has_status(status, Parameter("now")), then=Value(status)) for status in STATUSES))
_WITH_STATUS = _rows(Undecoded("payload"), _STATUS)
_WITH_SIGNATURE = _rows(Undecoded("payload"), "signature", "key")


def _hidden(rows: list[Sequence[Any]]) -> dict[int, Record]:
    return {record.pk: record for record in load_records([row[0] for row in rows if row[1]]) if record.hidden}


def csv_chunks(filters: Mapping[str, Any]) -> Iterator[str]:
    # Most names come again and again.
    now, guarded = timezone.now(), lru_cache(maxsize=8192)(guarded_throughout)
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    for keys in key_chunks(filters, now, CHUNK):
        hidden = _hidden(rows := _WITH_STATUS(keys=keys, now=now))
        csv.writer(text := io.StringIO()).writerows(
            _hidden_cells(hidden[key]) if key in hidden else _cells(summary_of(orjson.loads(payload), status), guarded)
            for key, _, payload, status in reversed(rows)
        )
        yield text.getvalue()


def _cells(row: Any, guarded: Callable[[str | None], object]) -> tuple[object, ...]:
    """In the order of COLUMNS. Those that are not guarded are numbers, times, or the registry's own words."""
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


def _hidden_cells(record: Record) -> list[object]:
    known = {"certId": record.cert_id, "documentType": record.kind, "effectiveStatus": "withdrawn"}
    return [known.get(column) for column in COLUMNS]


def jsonl_chunks(filters: Mapping[str, Any]) -> Iterator[bytes]:
    for keys in key_chunks(filters, timezone.now(), CHUNK):
        hidden = _hidden(rows := _WITH_SIGNATURE(keys=keys))
        yield b"".join(
            orjson.dumps(hidden_document(hidden[key])) + b"\n" if key in hidden else _line(payload, signature, kid)
            for key, _, payload, signature, kid in reversed(rows)
        )


def _line(payload: str | bytes, signature: str, kid: str) -> bytes:
    """The signed bytes as they are stored, with the signature's keys before the closing brace."""
    return b"%b,%b\n" % (force_bytes(payload)[:-1], orjson.dumps(signature_fields(signature, kid))[1:])
