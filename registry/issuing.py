"""Putting a signed record into the registry and the log."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from django.conf import settings

from aioq.formats import records, schemas
from aioq.formats.canonical import Document, jcs, sha256_hex, timestamp
from aioq_common.links import public_url
from aioq_common.prepared import insert
from registry.log.ledger import Ledger
from registry.models import CURRENCY, Leaf, Record, position
from registry.search import names, totals
from registry.search.columns import search_columns

CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


def issue_reports(
    ledger: Ledger,
    measurements: Sequence[schemas.Measurement | schemas.StudyMeasurement],
    account_ids: Sequence[int | None] = (),
) -> list[Record]:
    """Signs score reports and studies. The account of each, if any, is not published."""
    issued_at = ledger.now.replace(microsecond=ledger.now.microsecond // 1000 * 1000)
    until = issued_at + CURRENCY
    new_records = []
    for measurement, account_id in zip(measurements, account_ids or [None] * len(measurements), strict=True):
        is_study = "arms" in measurement
        issue: schemas.Issue = {
            "certId": _new_id(records.STUDY_PREFIX if is_study else records.REPORT_PREFIX),
            "issuer": {"name": settings.AIOQ_ISSUER_NAME, "url": public_url()},
            "issuedAt": timestamp(issued_at),
            "currentUntil": timestamp(until),
        }
        unsigned = {**measurement, **issue, "documentType": records.STUDY if is_study else records.REPORT}
        message = jcs(unsigned)
        signed = {**unsigned, **ledger.signer.signature_fields(message)}
        new_records.append(logged_record(ledger, signed, message, issued_at, until, account_id))
    store(new_records)
    return new_records


def _new_id(prefix: str) -> str:
    return prefix + "".join([CROCKFORD[byte % 32] for byte in secrets.token_bytes(8)])


def logged_record(
    ledger: Ledger,
    signed: Document,
    message: bytes,
    issued_at: datetime,
    until: datetime | None,
    account_id: int | None = None,
) -> Record:
    """Appends the record's leaf, and returns the row to `store`."""
    cert_id = signed["certId"].upper()
    return Record(
        id=position(issued_at, ledger.append(Leaf.Kind.RECORD, cert_id, sha256_hex(message))),
        cert_id=cert_id,
        payload=message.decode(),
        signature=signed["signature"],
        key_id=signed["signatureKeyId"],
        document_type=records.document_type(signed),
        pack_id=signed["packId"],
        trust_level=signed.get("trustLevel", ""),
        until=until,
        revoked=signed.get("status") == "revoked",
        **search_columns(signed, account_id),
    )


def store(new_records: list[Record]) -> None:
    """Under the log's lock, which is what keeps a name from being added twice."""
    names.add(new_records)
    insert(new_records)
    totals.add(new_records)
