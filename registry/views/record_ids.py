"""A record's id as people paste it: alone, or in the address of its page."""

import re

from aioq.formats import records
from registry.documents import find_record
from registry.models import Record

_ID = re.compile(rf"(?:https?://[^\s?#]+/)?({records.CERT_ID.pattern})/?(?:[?#]\S*)?", records.CERT_ID.flags)


def id_in(text: str) -> str | None:
    match = _ID.fullmatch(text.strip())
    return match[1].upper() if match else None


def look_up(text: str) -> Record:
    return find_record(id_in(text) or text)
