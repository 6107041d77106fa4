"""Records as the API, MCP and the pages give them out. Hiding is applied here."""

from datetime import datetime

from django.utils import timezone

from aioq import comparison, records
from aioq.canonical import Document
from aioq.errors import NotFound
from aioq.signatures import KEY_DOCUMENT_PATH
from registry.links import public_url, record_url
from registry.models import Record, SigningKey
from registry.proofs import inclusion_proof


def find_record(cert_id: str) -> Record:
    cert_id = cert_id.strip().upper()
    try:
        if cert_id.isprintable():
            return Record.objects.select_related("withdrawal", "key").get(cert_id=cert_id)
    except Record.DoesNotExist:
        pass
    raise NotFound("The registry has no record with that id.")


def hidden_document(record: Record) -> Document:
    assert record.withdrawal
    return {
        "certId": record.cert_id,
        "documentType": record.document_type,
        "sha256": record.sha256,
        "withdrawal": record.withdrawal.document(),
    }


def verification(record: Record, signature_valid: bool) -> Document:
    return {
        "signatureValid": signature_valid,
        "effectiveStatus": record.status(timezone.now()),
        "canonicalPayload": record.payload,
        "keyUrl": public_url(KEY_DOCUMENT_PATH),
    }


def signature_holds(record: Record) -> bool:
    return records.signature_fault(record.signed, {record.key_id: record.key.public}, record.payload.encode()) is None


def record_document(record: Record) -> Document:
    if record.hidden:
        return hidden_document(record)
    return {
        "documentType": record.document_type,
        records.ENVELOPE_KEYS[record.document_type]: record.signed,
        "verification": verification(record, signature_holds(record)),
        **({"withdrawal": record.withdrawal.document()} if record.withdrawal else {}),
    }


def summary(record: Record, now: datetime) -> Document:
    if record.hidden:
        return hidden_document(record)
    signed = record.signed
    return {
        "certId": record.cert_id,
        "documentType": record.document_type,
        "modelName": signed["modelName"],
        "modelVersion": signed["modelVersion"],
        "operator": records.operator_of(signed),
        "packId": signed["packId"],
        "packVersion": signed.get("packVersion"),
        "score": signed["score"],
        "gateBScore": signed.get("gateBScore"),
        "trustLevel": signed.get("trustLevel"),
        "issuedAt": signed["issuedAt"],
        "effectiveStatus": record.status(now),
        "url": record_url(record.cert_id),
    }


def bundle(record: Record) -> Document:
    return {"record": record_document(record), "inclusion": inclusion_proof(record.cert_id)}


def compare_records(a: Record, b: Record) -> Document:
    if a.hidden or b.hidden:
        return comparison.not_comparable("A hidden record's scores are not published.")
    return comparison.compare(a.signed, b.signed)


def key_document() -> Document:
    return {"keys": [key.public.jwk() for key in SigningKey.objects.order_by("legacy_only", "-created_at")]}
