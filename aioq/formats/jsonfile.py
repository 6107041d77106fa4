"""JSON as users save it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aioq.errors import Invalid, Problem, refusing_os_errors
from aioq.phrases import Phrase

MAX_DEPTH = 32
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_json(data: bytes | str, name: str) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        raise Invalid(
            Phrase("%(name)s is not valid JSON: it is not text, or was not saved as UTF-8.", name=name)
        ) from error
    except (ValueError, RecursionError) as error:
        cause = str(error)
        if isinstance(error, json.JSONDecodeError) and not error.doc[: error.pos].strip():
            start = error.doc[error.pos : error.pos + 12]
            cause = (
                Phrase("it starts with %(start)s on line %(line)s.", start=repr(start), line=error.lineno)
                if start
                else Phrase("it is empty.")
            )
        raise Invalid(Phrase("%(name)s is not valid JSON: %(cause)s", name=name, cause=cause)) from error


def read_json(path: Path, max_mib: int | None = None) -> Any:
    with refusing_os_errors(f"Cannot read {path}"), path.open("rb") as file:
        data = file.read(max_mib and max_mib << 20)
        if file.read(1):
            raise Invalid(f"{path} is over {max_mib} MiB.")
    return parse_json(data, str(path))


@contextmanager
def well_formed(name: str) -> Iterator[None]:
    """Reads someone else's JSON as if it had the right shape, and refuses it where it has not."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = Phrase("it lacks %(key)s", key=str(error)[:190]) if isinstance(error, KeyError) else str(error)[:200]
        raise Invalid(Phrase("%(name)s is malformed: %(cause)s.", name=name, cause=cause)) from error


def _is_text(text: str) -> bool:
    return "\x00" not in text and (text.isascii() or not _SURROGATE.search(text))


def unstorable(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[Problem]:
    """What JSON can spell, but a registry could not store, sign and serve again unchanged."""
    if not isinstance(value, (dict, list)):
        fault = _scalar_fault(value)
    elif len(path) >= MAX_DEPTH:
        fault = f"is nested over {MAX_DEPTH} levels deep"
    elif isinstance(value, dict) and not _is_text("".join(value)):
        fault = "has a key with a NUL or half of a surrogate pair"
    else:
        fault = None
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            # Most values are good texts, and an import has many thousands.
            if not (isinstance(inner, str) and _is_text(inner)):
                yield from unstorable(inner, (*path, key))
    if fault:
        yield Problem(".".join(map(str, path)), fault)


def _scalar_fault(value: Any) -> str | None:
    if isinstance(value, str) and not _is_text(value):
        return "holds a NUL or half of a surrogate pair"
    if isinstance(value, int | float) and not abs(value) < 2**53:
        return "is a number that JSON cannot carry exactly"
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # With a repeated key, a reader could see one value while a signature covers the other.
    if len(document := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object")
    return document
