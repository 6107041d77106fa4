"""Putting a signed record into the registry and the log."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from django.conf import settings

from aioq import records
from aioq.canonical import Document, jcs, sha256_hex, timestamp
from registry.ledger import Ledger, locked_ledger
from registry.links import public_url
from registry.models import CURRENCY, Leaf, Name, Record, Suffix, position
from registry.prepared import in_bulk, insert

CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


def issue_reports(measurements: Sequence[Document]) -> list[Record]:
    """Signs what was measured. The caller's transaction decides whether it stays."""
    with locked_ledger() as ledger:
        signed = [sign_report(ledger, measurement) for measurement in measurements]
        store(new_records := [record for record, _ in signed], [name for _, names in signed for name in names])
    return new_records


def sign_report(ledger: Ledger, measurement: Document) -> tuple[Record, list[Name]]:
    issued_at = ledger.now.replace(microsecond=ledger.now.microsecond // 1000 * 1000)
    until = issued_at + CURRENCY
    report = {
        "certId": records.REPORT_PREFIX + "".join(CROCKFORD[byte % 32] for byte in secrets.token_bytes(8)),
        "documentType": records.REPORT,
        "issuer": {"name": settings.AIOQ_ISSUER_NAME, "url": public_url()},
        **measurement,
        "issuedAt": timestamp(issued_at),
        "currentUntil": timestamp(until),
    }
    message = jcs(report)
    return logged_record(ledger, report | ledger.signer.signature_fields(message), message, issued_at, until)


def logged_record(
    ledger: Ledger, signed: Document, message: bytes, issued_at: datetime, until: datetime | None
) -> tuple[Record, list[Name]]:
    """Appends the record's leaf, and returns the rows to `store` for it."""
    cert_id = signed["certId"].upper()
    model, operator = Name.of(signed["modelName"], 1), Name.of(records.operator_of(signed)["name"], -1)
    record = Record(
        id=position(issued_at, ledger.append(Leaf.Kind.RECORD, cert_id, sha256_hex(message))),
        cert_id=cert_id,
        payload=message.decode(),
        signature=signed["signature"],
        key_id=signed["signatureKeyId"],
        document_type=records.document_type(signed),
        pack_id=signed["packId"],
        trust_level=signed.get("trustLevel", ""),
        model_key=model.key,
        operator_key=operator.key,
        names=f"{model}\n{operator}",
        until=until,
        revoked=signed.get("status") == "revoked",
    )
    return record, [model, operator]


def store(new_records: list[Record], names: list[Name]) -> None:
    """Call it under the log's lock, so that no name is added twice."""
    known = in_bulk(Name, [name.key for name in names])
    new_names = list({name.key: name for name in names if name.key not in known}.values())
    insert(new_names)
    insert([suffix for name in new_names for suffix in Suffix.of(name)])
    insert(new_records)
