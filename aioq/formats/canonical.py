"""The bytes that get hashed and signed."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import rfc8785

# A JSON object that is only read. What we build ourselves has a type in `schemas`.
Document = Mapping[str, Any]


def jcs(value: Any) -> bytes:
    """RFC 8785. Raises ValueError on NaN, lone surrogates and integers from 2**53."""
    return rfc8785.dumps(value)


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def jcs_sha256(value: Any) -> str:
    return sha256_hex(jcs(value))


def timestamp(when: datetime) -> str:
    """UTC to the millisecond, as JavaScript writes it."""
    return when.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment(text: object) -> datetime:
    """An ISO 8601 time, in UTC. Some legacy certificates name no zone, which means UTC."""
    if isinstance(text, str):
        with suppress(ValueError, OverflowError):
            parsed = datetime.fromisoformat(text.strip().upper())
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)
    raise ValueError("not an ISO 8601 time, such as 2027-01-31T09:00:00Z")
