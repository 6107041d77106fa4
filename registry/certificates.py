"""Importing legacy certificates, exactly as they were signed."""

import re
from datetime import UTC, datetime
from typing import Annotated

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError

from aioq.errors import Invalid, Problem
from aioq.formats import records
from aioq.formats.bank_files import Moment
from aioq.formats.canonical import Document, sha256_hex
from aioq.formats.jsonfile import unstorable
from aioq.formats.signatures import PublicKey, b64url, read_key_document
from aioq_common import events
from registry.issuing import logged_record, store
from registry.log.ledger import locked_ledger
from registry.models import Record, SigningKey

_ADDRESS = re.compile(r"[^\s@/\"]@[\w-]+\.[a-z]{2}", re.IGNORECASE)
_Text = Annotated[str, Field(min_length=1, max_length=1000)]


class _Operator(BaseModel):
    name: _Text
    url: str | None = None


class _Certificate(BaseModel):
    """What the registry needs in order to list a certificate."""

    certId: str = Field(pattern=r"^AIO-C0-[0-9A-Z-]{1,32}$")
    modelName: _Text
    modelVersion: _Text
    operator: _Operator | _Text
    packId: _Text = Field(max_length=80)
    packVersion: str | None = None
    score: float = Field(strict=True)
    issuedAt: Moment
    expiresAt: Moment | None = None
    signatureKeyId: _Text = Field(max_length=200, pattern=r"^[^\x00]*$")


@transaction.atomic
def import_certificates(certificates: object, key_document: object, actor: str) -> int:
    """Imports all of them or none, and returns how many were new."""
    if not isinstance(certificates, list):
        raise Invalid("The file must hold a JSON list of certificates.")
    keys = read_key_document(key_document)
    problems: list[Problem] = []
    new_records = []
    with locked_ledger() as ledger:
        known = Record.objects.filter(document_type=records.CERTIFICATE)
        hashes = {record.cert_id: record.sha256 for record in known}
        for number, given in enumerate(certificates, 1):
            try:
                fields, message = _checked(given, keys)
                if fields.certId not in hashes:
                    signed = {k: given[k] for k in (*records.CERTIFICATE_KEYS, *records.SIGNATURE_KEYS) if k in given}
                    new_records.append(logged_record(ledger, signed, message, fields.issuedAt, fields.expiresAt))
                if hashes.setdefault(fields.certId, sha256_hex(message)) != sha256_hex(message):
                    raise Invalid("Another certificate has this id.")
            except Invalid as error:
                cert_id = given.get("certId", "no id") if isinstance(given, dict) else "no id"
                problems.append(Problem(f"certificate {number} ({cert_id})", error.message))
        if problems:
            raise Invalid("Nothing was imported.", problems)
        for kid in {record.key_id for record in new_records}:
            _keep_key(keys[kid])
        store(new_records)
    events.record(actor, "import certificate", [record.cert_id for record in new_records])
    return len(new_records)


def _checked(given: Document, keys: dict[str, PublicKey]) -> tuple[_Certificate, bytes]:
    try:
        fields = _Certificate.model_validate(given)
    except ValidationError as error:
        raise Invalid("; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())) from error
    if problem := next(unstorable(records.signed_fields(given)), None):
        raise Invalid(str(problem))
    if fault := records.signature_fault(given, keys):
        raise Invalid(fault)
    if not datetime(2000, 1, 1, tzinfo=UTC) <= fields.issuedAt <= timezone.now():
        raise Invalid("Its issuedAt is before 2000 or in the future.")
    if _ADDRESS.search(str(given["operator"])):
        raise Invalid("Its signed operator holds an e-mail address, which the registry never publishes.")
    return fields, records.signed_message(given)


def _keep_key(key: PublicKey) -> None:
    stored, _ = SigningKey.objects.get_or_create(kid=key.kid, defaults={"x": b64url(key.raw), "legacy_only": True})
    if stored.public.raw != key.raw:
        raise Invalid(f"Nothing was imported: the registry has a different key with the id {key.kid}.")
