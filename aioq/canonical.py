"""The bytes that get hashed and signed."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson
import rfc8785

Document = dict[str, Any]
_AGREED = frozenset((str, bool, type(None)))


def jcs(value: Any) -> bytes:
    """RFC 8785. Raises ValueError on NaN, lone surrogates, integers from 2**53, and 255 levels of nesting."""
    try:
        return orjson.dumps(_settled(value), option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        raise ValueError(f"not JSON: {error}") from error


def _settled(value: Any) -> Any:
    """orjson is far quicker than rfc8785, and agrees with it on texts and on the order of ASCII keys.

    Numbers, and whatever else it might write differently, are handed to it already written.
    """
    kind = type(value)
    if kind is dict and set(map(type, value)) <= {str} and "".join(value).isascii():
        return {key: inner if type(inner) in _AGREED else _settled(inner) for key, inner in value.items()}
    if kind is list:
        return [inner if type(inner) in _AGREED else _settled(inner) for inner in value]
    return _written_once(value) if kind is int or kind is float else _written(value)


def _written(value: Any) -> orjson.Fragment:
    return orjson.Fragment(rfc8785.dumps(value))


_written_once = lru_cache(maxsize=1024, typed=True)(_written)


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
