"""Records as the API's lists and the exports give them, straight from their stored bytes."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, TypedDict

import msgspec
import orjson
from django.db.models import Case, Func, Value, When
from django.utils.encoding import force_bytes

from aioq.formats.records import STATUSES
from aioq.formats.signatures import signature_fields
from aioq_common.prepared import ListParameter, Parameter, Prepared
from registry import schemas
from registry.documents import hidden_document, summary_of
from registry.models import Record, has_status
from registry.search.matching import load_records


class _Summarised(TypedDict, total=False):
    """All that `summary_of` reads. Skipping the other keys saves a fifth of a CSV export's time."""

    certId: Any
    modelName: Any
    modelVersion: Any
    arms: Any
    operator: Any
    verifiedDomain: Any
    packId: Any
    packVersion: Any
    score: Any
    gateBScore: Any
    trustLevel: Any
    issuedAt: Any


_read_for_summary = msgspec.json.Decoder(_Summarised).decode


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


def _hidden(rows: list[Sequence[Any]]) -> dict[int, schemas.HiddenRecord]:
    withdrawn = load_records([row[0] for row in rows if row[1]])
    return {record.pk: hidden_document(record) for record in withdrawn if record.hidden}


def summaries(keys: list[int], now: datetime) -> Iterator[schemas.RecordSummary | schemas.HiddenRecord]:
    """Newest first."""
    hidden = _hidden(rows := _WITH_STATUS(keys=keys, now=now) if keys else [])
    for key, _, payload, status in reversed(rows):
        yield hidden.get(key) or summary_of(_read_for_summary(payload), status)


def signed_lines(keys: list[int]) -> Iterator[bytes]:
    """Newest first. Each is the signed bytes, with the signature's keys before the closing brace."""
    hidden = _hidden(rows := _WITH_SIGNATURE(keys=keys))
    for key, _, payload, signature, kid in reversed(rows):
        if key in hidden:
            yield orjson.dumps(hidden[key]) + b"\n"
        else:
            yield b"%b,%b\n" % (force_bytes(payload)[:-1], orjson.dumps(signature_fields(signature, kid))[1:])
