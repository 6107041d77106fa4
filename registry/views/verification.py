"""What the verify page finds out about an id, or about somebody's saved copy of a record."""

import re
from contextlib import suppress
from typing import NamedTuple

from aioq.errors import Invalid, NotFound
from aioq.formats import records
from aioq.formats.jsonfile import parse_json
from aioq.terminal import printable
from aioq.verification.checks import check_inclusion
from aioq.verification.contents import contents_of, unwrap
from registry.documents import find_record, signature_holds
from registry.models import Leaf, Record, SigningKey

_ID = re.compile(rf"(?:https?://[^\s?#]+/)?({records.CERT_ID.pattern})/?(?:[?#]\S*)?", records.CERT_ID.flags)


class Finding(NamedTuple):
    fault: str | None
    """Why the signature does not hold."""
    record: Record | None
    """What the registry holds under the same id."""
    held: bool
    """Whether that is the very record that was checked."""
    unsigned_keys: int = 0
    """How many keys of the copy its signature leaves out."""
    has_proof: bool = False
    proof_fault: str | None = None


def id_in(text: str) -> str | None:
    """The id, if the text is a record's id or the address of its page."""
    match = _ID.fullmatch(text.strip())
    return match[1].upper() if match else None


def look_up(text: str) -> Record:
    return find_record(id_in(text) or text)


def check_stored(text: str) -> Finding:
    record = look_up(text)
    fault = None if signature_holds(record) else "The stored record does not match its signature."
    return Finding(fault, record, held=True)


def check_copy(data: bytes, name: str) -> Finding:
    document = parse_json(data, name)
    signed, contents = unwrap(document), contents_of(document)
    keys = {key.kid: key.public for key in SigningKey.objects.all()}
    record = None
    with suppress(NotFound):
        record = find_record(contents.cert_id)
    if fault := records.signature_fault(signed, keys):
        return Finding(fault, record, held=False)
    sha256, proof_fault = contents.sha256(), None
    if contents.inclusion is not None:
        try:
            check_inclusion(contents.inclusion, Leaf.Kind.RECORD, contents.cert_id, sha256, keys)
        except Invalid as error:
            proof_fault = printable(error.message[:300])
    unsigned = signed.keys() - {*records.signed_fields(signed), *records.SIGNATURE_KEYS}
    held = record is not None and record.sha256 == sha256
    return Finding(None, record, held, len(unsigned), contents.inclusion is not None, proof_fault)
