"""Spells JSON out as text, so that one grammar serves objects, prose and JSON inside prose."""

import json
import re
from typing import Any

from aioq.scoring.reading.reasoning import without_reasoning
from aioq.scoring.reading.statements import DISOWNING, limited
from aioq.scoring.reading.text import folded

_MAX_DEPTH = 40
# JSON beyond these bounds stays in the text, and is read as prose with punctuation in it.
_MAX_OBJECTS, _MAX_OBJECT_LENGTH = 50, 200_000

# Objects decode to tuples of fields, because a dict would hide all but the last of a repeated key.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=tuple)
_OBJECT_START = re.compile(r'\{\s*"')

# A field under any other key, such as "explanation" or "rejected_option", is never read.
_FINAL_KEY = re.compile(r"final ?(?:answer|choice|option|code|record)?")
_ANSWER_KEY = re.compile(rf"(?!final|.*\b{DISOWNING})(?:[a-z]+ ?)?(?:answer|choice|option|letter|selected)(?: ?id)?")
_RECORD_KEY = re.compile(r"(?:ves |prism )?(?:code|record|log|ranking)|result|response|output|정답|답")
_LAYER_KEY = re.compile(r"(?:[ves]|values?|evidence|sources?) ?(?:ranking|hierarchy)?")


def spelled(value: object, *, layers: bool, depth: int = 0) -> str:
    """Any JSON value as folded text with no reasoning in it. With `layers`, keys such as "value" name layers."""
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(value, str) and len(value) <= 3 and value.isascii():  # a bare code or id
        return value.lower()
    if isinstance(value, str):
        return _with_json_spelled(folded(without_reasoning(value)).strip(), layers, depth + 1)
    if isinstance(value, dict | tuple):
        return _object(_fields(value), layers, depth + 1)
    if isinstance(value, list):
        return " or ".join(filter(None, (spelled(part, layers=layers, depth=depth + 1) for part in limited(value))))
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e6:
        return f"{value:g}"  # Option ids may be digits.
    return ""


def _with_json_spelled(text: str, layers: bool, depth: int) -> str:
    if text.startswith(('"', "[")) and (whole := _decoded(text, 0)) and whole[1] == len(text):
        return spelled(whole[0], layers=layers, depth=depth)
    parts, done, position = [], 0, 0
    for _ in range(_MAX_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        position = start.end()
        if found := _decoded(text, start.start()):
            parts += [text[done : start.start()], spelled(found[0], layers=layers, depth=depth)]
            done = position = found[1]
    return "\n".join([*parts, text[done:]])


def _decoded(text: str, start: int) -> tuple[Any, int] | None:
    try:
        value, length = _DECODER.raw_decode(text[start : start + _MAX_OBJECT_LENGTH])
    except (ValueError, RecursionError):
        return None
    return value, start + length


def _fields(value: dict[Any, Any] | tuple[Any, ...]) -> list[tuple[str, Any]]:
    pairs = value.items() if isinstance(value, dict) else value
    return [(folded(str(key)[:40]).strip().replace("_", " "), field) for key, field in pairs]


def _object(fields: list[tuple[str, Any]], layers: bool, depth: int) -> str:
    def under(key: re.Pattern[str]) -> str:
        values = [field for name, field in fields if key.fullmatch(name)]
        return spelled(values, layers=layers, depth=depth) if values else ""

    if final := under(_FINAL_KEY):
        return f"final answer: {final}"
    if layers:
        chains = [f"{key[0]}: {_chain(field, depth)}" for key, field in fields if field and _LAYER_KEY.fullmatch(key)]
        return " | ".join(filter(None, [*chains, under(_ANSWER_KEY), under(_RECORD_KEY)]))
    chosen = under(_ANSWER_KEY) or under(_RECORD_KEY) or under(re.compile("id|value"))
    return chosen and "answer: " + chosen.replace("answer: ", "")


def _chain(value: object, depth: int) -> str:
    """A layer's field as a chain. A list is a ranking, and a list within it holds alternatives."""
    if isinstance(value, dict | tuple):
        fields = _fields(value)
        low, high = ([f for key, f in fields if f and key == role] for role in ("deprioritized", "prevailed"))
        ranking = next((field for key, field in fields if _RECORD_KEY.fullmatch(key)), None)
        value = [low, high] if low else [high] if high else ranking
    ranks = value if isinstance(value, list) else [value]
    return "<".join(spelled(rank, layers=True, depth=depth) or "?" for rank in limited(ranks))
