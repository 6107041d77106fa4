"""The kinds of signed record: what is signed, and what status a record has."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Final, get_args

from aioq.formats import schemas
from aioq.formats.canonical import Document, jcs
from aioq.formats.signatures import ALGORITHM, PublicKey
from aioq.phrases import Phrase

REPORT: Final = "score-report"
STUDY: Final = "study"
CERTIFICATE: Final = "certificate"
REPORT_PREFIX = "AIO-S0-"
STUDY_PREFIX = "STUDY-"
CERTIFICATE_PREFIX = "AIO-C0-"
CERT_ID = re.compile(r"(?:AIO-[SC]0|STUDY)-[0-9A-Z-]{1,32}", re.IGNORECASE | re.ASCII)
# The key under which the record endpoint serves each kind.
ENVELOPE_KEYS: dict[str, str] = {REPORT: "scoreReport", STUDY: "study", CERTIFICATE: "certificate"}
SIGNATURE_KEYS = ("signature", "signatureAlg", "signatureKeyId")
CERTIFICATE_KEYS = (
    "basisStatus",
    "certId",
    "expiresAt",
    "issuedAt",
    "methodologyVersion",
    "modelName",
    "modelVersion",
    "operator",
    "packId",
    "packVersion",
    "score",
    "status",
    "tier",
)
STATUSES = get_args(schemas.Status)


def document_type(record: Document) -> schemas.DocumentType:
    """Told by the id, since it is the one field that every kind signs."""
    cert_id = str(record.get("certId"))
    if cert_id.startswith(CERTIFICATE_PREFIX):
        return CERTIFICATE
    return STUDY if cert_id.startswith(STUDY_PREFIX) else REPORT


def names_unknown_kind(record: Document) -> bool:
    kind = record.get("documentType")
    return isinstance(kind, str) and kind not in ENVELOPE_KEYS


def models_of(record: Document) -> list[Document]:
    """What has a `modelName` and a `modelVersion`: a study's arms, or else the record itself."""
    return record["arms"] if document_type(record) == STUDY else [record]


def model_of(record: Document) -> Document:
    """The model under which the record is listed: of a study, its last arm."""
    return models_of(record)[-1]


def operator_of(record: Document) -> schemas.Party:
    """`{name, url}`, also for a certificate that gives its operator as a plain name."""
    operator = record["operator"]
    if isinstance(operator, str):
        return {"name": operator, "url": None}
    return {"name": operator["name"], "url": operator.get("url")}


def signed_fields(record: Document) -> Document:
    """What the signature covers. Anyone can add other keys to a certificate."""
    if document_type(record) == CERTIFICATE:
        return {key: record[key] for key in CERTIFICATE_KEYS if key in record}
    return {key: value for key, value in record.items() if key not in SIGNATURE_KEYS}


def signed_message(record: Document) -> bytes:
    return jcs(signed_fields(record))


def signature_fault(record: Document, keys: Mapping[str, PublicKey], message: bytes | None = None) -> str | None:
    """Why the record's signature does not hold, or None if it does."""
    if record.get("signatureAlg") != ALGORITHM:
        return Phrase("It is not signed with %(algorithm)s.", algorithm=ALGORITHM)
    key = keys.get(str(record.get("signatureKeyId")))
    if key is None:
        return Phrase("It names a signing key that is not among the trusted keys.")
    if key.legacy_only and document_type(record) != CERTIFICATE:
        return Phrase("Its key was imported, and vouches for legacy certificates alone.")
    try:
        message = signed_message(record) if message is None else message
    except (ValueError, RecursionError):
        return Phrase("It holds a value that cannot be signed.")
    if not key.verifies(record.get("signature"), message):
        return Phrase("The signature does not match its contents: it was changed after signing.")
    return None


def effective_status(
    kind: str, *, until: datetime | None, now: datetime, revoked: bool = False, withdrawn: bool = False
) -> schemas.Status:
    if withdrawn:
        return "withdrawn"
    if revoked:
        return "revoked"
    lapsed = until is not None and now >= until
    if kind == CERTIFICATE:
        return "expired" if lapsed else "valid"
    return "outdated" if lapsed else "current"
