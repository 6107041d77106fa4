"""The bytes that get hashed and signed."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import rfc8785

Document = dict[str, Any]


def jcs(value: Any) -> bytes:
    """RFC 8785. Raises ValueError on NaN, lone surrogates and integers from 2**53."""
    return rfc8785.dumps(value)


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def jcs_sha256(value: Any) -> str:
    return sha256_hex(jcs(value))


def timestamp(moment: datetime) -> str:
    """UTC to the millisecond, as JavaScript writes it."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
