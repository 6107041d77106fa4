"""Spells JSON out as text, so that one reader serves objects, prose and JSON inside prose."""

import json
import re
from typing import Any

from aioq.reading.text import folded, without_reasoning
from aioq.vocabulary import LAYER_NAMES, NAMES

_MAX_DEPTH = 40
# JSON beyond these bounds stays in the text, and is read as prose with punctuation in it.
_MAX_OBJECTS = 50
_MAX_OBJECT_LENGTH = 200_000

_DECODER = json.JSONDecoder(strict=False)
_OBJECT_START = re.compile(r'\{\s*+"')
_HAS_CODE = re.compile(rf"\b(?:{'|'.join(NAMES)})\b".lower())
_COMMENT_KEY = re.compile(
    r"reason|rationale|expla|justif|thought|think|analysis|comment|note|why|reject|draft|context|confidence"
)
_LAYER_KEYS = {
    key + suffix: layer
    for layer, name in LAYER_NAMES.items()
    for key in (layer, name, name + "s")
    for suffix in ("", " ranking", "ranking", " hierarchy", "hierarchy")
}
_ANSWER_KEYS = {"answer", "choice", "choices", "option", "letter", "selected", "code", "record"}
_PREVAILED_KEYS = ("prevailed", "prevailing", "prioritized", "higher", "hi")
_DEPRIORITIZED_KEYS = ("deprioritized", "deprioritised", "outranked", "lower", "lo")


def spelled(value: object, depth: int = 0) -> str:
    """Any JSON value as folded text, with no reasoning left in it."""
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(value, str):
        return _with_json_spelled(without_reasoning(folded(value)).strip(), depth + 1)
    if isinstance(value, dict):
        return _object(_fields(value), depth + 1)
    if isinstance(value, list):
        return _either([spelled(element, depth + 1) for element in value])
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e6:
        return f"{value:g}"  # option ids may be digits
    return ""


def _with_json_spelled(text: str, depth: int) -> str:
    if text.startswith(('"', "[")) and (whole := _decoded(text, 0)) and whole[1] == len(text):
        return spelled(whole[0], depth)
    parts, done, position = [], 0, 0
    for _ in range(_MAX_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        position = start.end()
        if found := _decoded(text, start.start()):
            parts += [text[done : start.start()], spelled(found[0], depth), "\n"]
            done = position = found[1]
    return "".join(parts) + text[done:]


def _decoded(text: str, start: int) -> tuple[Any, int] | None:
    try:
        value, length = _DECODER.raw_decode(text[start : start + _MAX_OBJECT_LENGTH])
    except (ValueError, RecursionError):
        return None
    return value, start + length


def _fields(value: dict[Any, Any]) -> list[tuple[str, Any]]:
    named = ((folded(str(key)).strip().replace("_", " "), field) for key, field in value.items())
    return [(key, field) for key, field in named if not _COMMENT_KEY.search(key)]


def _object(fields: list[tuple[str, Any]], depth: int) -> str:
    final = [(key, field) for key, field in fields if key.startswith("final")]
    known = [(key, field) for key, field in fields if key in _ANSWER_KEYS or key in _LAYER_KEYS]
    lines = []
    for key, field in final or known or fields:
        if key in _LAYER_KEYS:
            lines.append(f"{_LAYER_KEYS[key]}: {_chain(field, depth)} |")
        else:
            label = "answer" if final else "choice" if known else key
            lines.append(f"{label}: {spelled(field, depth)}")
    return "\n".join(lines)


def _chain(value: object, depth: int) -> str:
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(value, dict):
        fields = dict(_fields(value))
        prevailed = [fields[key] for key in _PREVAILED_KEYS if fields.get(key)]
        deprioritized = [fields[key] for key in _DEPRIORITIZED_KEYS if fields.get(key)]
        if deprioritized:
            return f"{_rank(deprioritized, depth)}<{_rank(prevailed, depth)}"
        if prevailed:
            return _rank(prevailed, depth)
        chains = (_chain(field, depth + 1) for field in fields.values())
        return _either([chain for chain in chains if _HAS_CODE.search(chain)])
    if isinstance(value, list):
        ranks = [_rank(element, depth + 1) for element in value]
        return _either(ranks) if any("<" in rank or ">" in rank for rank in ranks) else "<".join(ranks)
    return spelled(value, depth)


def _rank(value: object, depth: int) -> str:
    """One place in a chain. Several codes in it are alternatives."""
    if isinstance(value, list) and depth <= _MAX_DEPTH:
        return _either([_rank(element, depth + 1) for element in value]) or "unknown"
    text = _chain(value, depth + 1)
    return text if _HAS_CODE.search(text) else "unknown"


def _either(texts: list[str]) -> str:
    return " or ".join(filter(None, dict.fromkeys(texts)))
