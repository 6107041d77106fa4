"""The hash that ties a signed record to the replies that were submitted for it."""

import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import orjson

from aioq.errors import Invalid
from aioq.formats.canonical import jcs_sha256, sha256_hex

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def responses_in(submission: object) -> dict[str, Any]:
    """The responses of a saved submission, or of its bare `answers`, by item id."""
    answers = submission.get("answers") if isinstance(submission, dict) else submission
    responses = {}
    for answer in answers if isinstance(answers, list) and answers else [None]:
        match answer:
            case {"itemId": str(item_id), "response": response}:
                if item_id in responses:
                    raise Invalid(f"The submission answers {item_id[:80]!r} twice.")
                responses[item_id] = response
            case _:
                raise Invalid("This is not a submission: expected answers, each with an itemId and a response.")
    return responses


def answers_sha256(responses: Mapping[str, Any], served_ids: Iterable[str]) -> str:
    """Of the JCS of `[{itemId, response}]`, sorted by id, for the served items that were submitted."""
    entries = [{"itemId": id_, "response": responses[id_]} for id_ in sorted(served_ids) if id_ in responses]
    if all(isinstance(entry["response"], str) for entry in entries):
        # For text these are the bytes of JCS, in a fraction of the time. Only a lone surrogate is refused.
        with suppress(orjson.JSONEncodeError):
            return sha256_hex(orjson.dumps(entries))
    return jcs_sha256(_signable(entries))


def _signable(value: Any) -> Any:
    """JCS refuses some JSON. A number counts as the nearest double, or else null, and a lone surrogate as U+FFFD."""
    match value:
        case str():
            return value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)
        case list():
            return [_signable(inner) for inner in value]
        case dict():
            return {_signable(key): _signable(inner) for key, inner in value.items()}
        case int() | float() if not abs(value) < 2**53:
            return float(value) if abs(value) <= sys.float_info.max else None
    return value
