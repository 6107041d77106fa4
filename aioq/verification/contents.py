"""Finding the record in a saved file or in a registry's answer."""

from typing import Any, NamedTuple

from aioq.errors import Invalid
from aioq.formats import records
from aioq.formats.canonical import Document, sha256_hex
from aioq.formats.jsonfile import well_formed
from aioq.phrases import Phrase

_MAX_WRAPPERS = 4
UNKNOWN_KIND = Phrase("This is a kind of record that this version does not know: upgrade aioq.")


class Contents(NamedTuple):
    """What a file or an answer holds. None of it is checked yet."""

    # For a hidden record, the stub that stands in for it.
    record: Document
    hidden: bool = False
    withdrawal: Any = None
    inclusion: Any = None
    # The objects around the record, outermost first.
    wrappers: tuple[Document, ...] = ()

    @property
    def cert_id(self) -> str:
        return str(self.record.get("certId")).upper()

    def sha256(self) -> str:
        with well_formed(Phrase("The record")):
            return str(self.record["sha256"]) if self.hidden else sha256_hex(records.signed_message(self.record))


def contents_of(document: Any) -> Contents:
    withdrawal = inclusion = None
    opened: list[Document] = []
    for _ in range(_MAX_WRAPPERS):
        wrappers = tuple(opened)
        opened.append(document)
        match document:
            case {"certId": _, "signature": _} | {"certId": _, "issuedAt": _} | {"signature": _, "issuedAt": _}:
                return Contents(document, False, withdrawal, inclusion, wrappers)
            case {"certId": str(), "sha256": str(), "withdrawal": {"hidden": True}}:
                return Contents(document, True, document["withdrawal"], inclusion)
            case {"scoreReport": dict(inner)} | {"study": dict(inner)} | {"certificate": dict(inner)}:
                document, withdrawal = inner, document.get("withdrawal")
            case {"record": dict(inner)}:
                document, inclusion = inner, document.get("inclusion")
            case {"reports": [inner]} | {"result": dict(inner)}:
                document = inner
            case {"reports": [_, _, *_] as reports}:
                raise Invalid(
                    Phrase("This holds %(count)s reports. Check one at a time, by its certId.", count=len(reports))
                )
    if isinstance(document, dict) and records.names_unknown_kind(document):
        raise Invalid(UNKNOWN_KIND)
    raise Invalid(Phrase("This holds no signed record: expected a score report, a study, a certificate or a bundle."))
