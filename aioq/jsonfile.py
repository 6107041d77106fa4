"""JSON as users save it."""

import json
from pathlib import Path
from typing import Any

from aioq.errors import Invalid


def parse_json(data: bytes | str, name: str) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{name} is not valid JSON: {error}") from error


def read_json(path: Path) -> Any:
    try:
        return parse_json(path.read_bytes(), str(path))
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # With a repeated key, a reader could see one value while a signature covers the other.
    document: dict[str, Any] = {}
    for key, value in pairs:
        if key in document:
            raise ValueError(f"the key {key!r} appears twice in one object")
        document[key] = value
    return document
