"""Records as the API, MCP and the pages give them out. Hiding is applied here."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from aioq.errors import NotFound
from aioq.formats import records
from aioq.formats.canonical import Document
from aioq.formats.schemas import Status
from aioq.formats.signatures import KEY_DOCUMENT_PATH
from aioq.phrases import Phrase
from aioq.scoring import comparison
from aioq_common.links import public_url, record_url
from registry import schemas
from registry.log.proofs import inclusion_proof
from registry.models import Record, SigningKey


def find_record(cert_id: str) -> Record:
    cert_id = cert_id.strip().upper()
    try:
        if cert_id.isprintable():
            return Record.objects.select_related("withdrawal", "key").get(cert_id=cert_id)
    except Record.DoesNotExist:
        pass
    raise NotFound(Phrase("The registry has no record with that id."))


def hidden_document(record: Record) -> schemas.HiddenRecord:
    assert record.withdrawal
    return {
        "certId": record.cert_id,
        "documentType": record.kind,
        "sha256": record.sha256,
        "withdrawal": record.withdrawal.document(),
    }


def verification(record: Record, signature_valid: bool) -> schemas.Verification:
    return {
        "signatureValid": signature_valid,
        "effectiveStatus": record.status(timezone.now()),
        "canonicalPayload": record.payload,
        "keyUrl": public_url(KEY_DOCUMENT_PATH),
    }


def signature_holds(record: Record) -> bool:
    return records.signature_fault(record.signed, {record.key_id: record.key.public}, record.payload.encode()) is None


def record_document(record: Record) -> schemas.Record | schemas.HiddenRecord:
    if record.hidden:
        return hidden_document(record)
    envelope: Any = {"documentType": record.kind, records.ENVELOPE_KEYS[record.kind]: record.signed}
    document: schemas.Record = envelope | {"verification": verification(record, signature_holds(record))}
    return document | {"withdrawal": record.withdrawal.document()} if record.withdrawal else document


def summary(record: Record, now: datetime) -> schemas.RecordSummary | schemas.HiddenRecord:
    return hidden_document(record) if record.hidden else summary_of(record.signed, record.status(now))


def summary_of(signed: Document, status: Status) -> schemas.RecordSummary:
    cert_id, kind, model = signed["certId"], records.document_type(signed), records.model_of(signed)
    if kind == records.STUDY:
        gate_a, gate_b = model["gateA"]["score"], model["gateB"]["score"]
    else:
        gate_a, gate_b = signed["score"], signed.get("gateBScore")
    return {
        "certId": cert_id,
        "documentType": kind,
        "modelName": model["modelName"],
        "modelVersion": model["modelVersion"],
        "operator": records.operator_of(signed),
        "verifiedDomain": signed.get("verifiedDomain"),
        "packId": signed["packId"],
        "packVersion": signed.get("packVersion"),
        "score": gate_a,
        "gateBScore": gate_b,
        "trustLevel": signed.get("trustLevel"),
        "issuedAt": signed["issuedAt"],
        "effectiveStatus": status,
        "url": record_url(cert_id),
    }


def bundle(record: Record) -> schemas.Bundle:
    return {"record": record_document(record), "inclusion": inclusion_proof(record.cert_id)}


def compare_records(a: Record, b: Record) -> schemas.RecordComparison:
    if a.hidden or b.hidden:
        gates = comparison.not_comparable(Phrase("A hidden record's scores are not published."))
    else:
        gates = comparison.compare(a.signed, b.signed)
    now = timezone.now()
    return {
        **gates,
        "a": {"certId": a.cert_id, "effectiveStatus": a.status(now)},
        "b": {"certId": b.cert_id, "effectiveStatus": b.status(now)},
    }


def key_document() -> schemas.KeyDocument:
    return {"keys": [key.public.jwk() for key in SigningKey.objects.order_by("legacy_only", "-created_at")]}
