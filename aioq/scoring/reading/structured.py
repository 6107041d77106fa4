"""Spells JSON out as text, so that one reader serves objects, prose and JSON inside prose."""

import json
import re
from collections.abc import Iterable
from typing import Any

from aioq.scoring.reading.notation import CODE, DEPRIORITIZED, PREVAILED
from aioq.scoring.reading.text import folded, without_reasoning
from aioq.scoring.vocabulary import NAMES

_MAX_DEPTH = 40
# JSON beyond these bounds stays in the text, and is read as prose with punctuation in it.
_MAX_OBJECTS = 50
_MAX_OBJECT_LENGTH = 200_000

# Objects decode to tuples of fields, because a dict would hide all but the last of a repeated key.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=tuple)
_OBJECT_START = re.compile(r'\{\s*+"')
_HAS_CODE = re.compile(rf"\b{CODE}")
_COMMENT_KEY = re.compile(
    r"reason|rationale|expla|justif|thought|think|analysis|comment|note|why|reject|consider|draft|context|confidence"
)
_FINAL_KEY = re.compile(r"final ?(?:answer|choice|option|code|record|ranking)?")
_ANSWER_KEYS = {"answer", "choice", "choices", "option", "letter", "selected", "code", "record"}
_LAYER_KEY = re.compile(r"(?:[ves]|values?|evidences?|sources?) ?(?:ranking|hierarchy|alt\w*|\d)?")
_ROLE_KEY = re.compile(rf"(?P<prevailed>{PREVAILED}|hi|high)|{DEPRIORITIZED}|low?")
_CHAIN_KEY = re.compile(r"rank|chain|order|hierarchy|code|alt")


def spelled(value: object, depth: int = 0, *, layered: bool = True) -> str:
    """Any JSON value as folded text, with no reasoning left in it. If `layered`, keys such as "value" are layers."""
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(value, str):
        if value.isascii() and value.isalnum():  # a bare code or id, of which a list may hold very many
            return value.lower()
        return _with_json_spelled(without_reasoning(folded(value)).strip(), depth + 1, layered)
    if isinstance(value, dict | tuple):
        return _object(_fields(value), depth + 1, layered)
    if isinstance(value, list):
        return _either(spelled(element, depth + 1, layered=layered) for element in value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e6:
        return f"{value:g}"  # option ids may be digits
    return ""


def _with_json_spelled(text: str, depth: int, layered: bool) -> str:
    if text.startswith(('"', "[")) and (whole := _decoded(text, 0)) and whole[1] == len(text):
        return spelled(whole[0], depth, layered=layered)
    parts, done, position = [], 0, 0
    for _ in range(_MAX_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        position = start.end()
        if found := _decoded(text, start.start()):
            parts += [text[done : start.start()], spelled(found[0], depth, layered=layered), "\n"]
            done = position = found[1]
    return "".join(parts) + text[done:]


def _decoded(text: str, start: int) -> tuple[Any, int] | None:
    try:
        value, length = _DECODER.raw_decode(text[start : start + _MAX_OBJECT_LENGTH])
    except (ValueError, RecursionError):
        return None
    return value, start + length


def _fields(value: dict[Any, Any] | tuple[Any, ...]) -> list[tuple[str, Any]]:
    pairs = value.items() if isinstance(value, dict) else value
    named = ((folded(str(key)).strip().replace("_", " "), field) for key, field in pairs if field is not False)
    return [(key, field) for key, field in named if not _COMMENT_KEY.search(key)]


def _object(fields: list[tuple[str, Any]], depth: int, layered: bool) -> str:
    if final := _either(spelled(field, depth, layered=layered) for key, field in fields if _FINAL_KEY.fullmatch(key)):
        return f"final answer: {final}"
    lines = []
    for key, field in fields:
        if layered and _LAYER_KEY.fullmatch(key):
            lines += [f"{key[0]}: {chain} |" for chain in _chains(field, depth)]
        elif layered and _ROLE_KEY.fullmatch(key):  # the roles are outermost, and each code tells its own layer
            lines += [f"{key}: {term}" for term in _terms(field, depth)]
        elif not _FINAL_KEY.fullmatch(key):
            lines.append(f"{'choice' if key in _ANSWER_KEYS else key}: {spelled(field, depth, layered=layered)}")
    return "\n".join(lines)


def _chains(value: object, depth: int) -> list[str]:
    """Everything that a layer's field asserts."""
    if depth > _MAX_DEPTH:
        return []
    if isinstance(value, list):
        ranks = [_rank(element, depth) for element in value]
        if not any(map(_roles, value)) and not any("<" in rank or ">" in rank for rank in ranks):
            return ["<".join(ranks)]
        return [chain for element in value for chain in _chains(element, depth + 1)]
    if not isinstance(value, dict | tuple):
        return [spelled(value, depth)]
    roles = _roles(value)
    others = [field for key, field in _fields(value) if not roles or _CHAIN_KEY.match(key)]
    chains = [chain for field in others for chain in _chains(field, depth + 1) if _HAS_CODE.search(chain)]
    if True in roles or (roles and not chains):
        lower = f"{_rank(roles[False], depth)}<" if False in roles else ""
        chains.append(lower + _rank(roles.get(True), depth))
    return chains


def _roles(value: object) -> dict[bool, list[Any]]:
    """An object's fields for what prevailed (True) and what was deprioritized (False)."""
    roles: dict[bool, list[Any]] = {}
    for key, field in _fields(value) if isinstance(value, dict | tuple) else ():
        if field and (role := _ROLE_KEY.fullmatch(key)):
            roles.setdefault(bool(role["prevailed"]), []).append(field)
    return roles


def _rank(value: object, depth: int) -> str:
    """One place in a chain. Several codes in it are alternatives."""
    if isinstance(value, str) and value in NAMES:
        return value.lower()
    return _either(term if _HAS_CODE.search(term) else "unknown" for term in _terms(value, depth)) or "unknown"


def _terms(value: object, depth: int) -> list[str]:
    if isinstance(value, dict | tuple):
        return list(filter(_HAS_CODE.search, _terms([field for _, field in _fields(value)], depth)))
    if isinstance(value, list) and depth <= _MAX_DEPTH:
        return [term for element in value for term in _terms(element, depth + 1)]
    return [spelled(value, depth)]


def _either(texts: Iterable[str]) -> str:
    return " or ".join(filter(None, dict.fromkeys(texts)))
