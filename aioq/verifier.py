"""Checking one record."""

from aioq.canonical import Document
from aioq.errors import Invalid


def unwrap(document: object) -> Document:
    """The signed record in a bare record, a record endpoint's body, a submit reply, a bundle or measure's output."""
    match document:
        case {"signature": _, "certId": str()}:
            return dict(document)
        case {"scoreReport": dict(inner)} | {"certificate": dict(inner)} | {"record": dict(inner)}:
            return unwrap(inner)
        case {"reports": [inner]} | {"result": dict(inner)}:
            return unwrap(inner)
        case {"reports": list(reports)}:
            raise Invalid(f"This holds {len(reports)} reports. Check one at a time.")
        case {"withdrawal": {"hidden": True}}:
            raise Invalid("This record was hidden by its registry, so its signed contents are not here.")
    raise Invalid("This holds no signed record: expected a score report, a certificate or a bundle.")
