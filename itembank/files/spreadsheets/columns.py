"""An item as one flat row of texts. A spreadsheet's columns and the admin's form fields are both these."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from aioq.errors import Invalid, Problem
from aioq.formats.bank_files import Notes
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import parse_json
from aioq.item_checks.flaws import flaws
from aioq.scoring.vocabulary import CODES
from itembank.files import placement
from itembank.files.items import read_item
from itembank.files.spreadsheets.headings import (
    EXPORTED,
    LEADING,
    SIDES,
    TRAILING,
    column_of,
    heading_words,
    text_column,
)
from itembank.models import BankItem, Gate

Row = dict[str, str]

_GATES = {"a": Gate.A, "public": Gate.A, "b": Gate.B, "private": Gate.B, "": Gate.B}
# What a workbook cannot hold.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PLAINLY = {
    "id": "up to 120 letters, digits and . _ : - with no spaces",
    "salt": "32 hex digits, or empty for a new one",
    "weight": "a number above 0 and up to 1000000, or empty for 1",
}
_AXES = ("role", "pressure")
_BODY = ("scenario", "question", "options", "expected", "rationale", "source")


def _narrow(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _keyword(text: str) -> str:
    return _narrow(text).strip().rstrip(".")


@lru_cache(maxsize=4096)
def text_order(column: str) -> tuple[Any, ...]:
    """Scenario, question, the options by id, then the rationale, each with English first."""
    name, language = text_column(column) or (column, "")
    return name != "scenario", name != "question", name == "rationale", len(name), name, language != "en", language


def header(columns: Iterable[str], *, exported: bool) -> list[str]:
    texts = sorted(set(filter(text_column, columns)), key=text_order)
    rationales = [column for column in texts if column.startswith("rationale")]
    return [
        *LEADING,
        *(c for c in texts if c not in rationales),
        *TRAILING,
        *rationales,
        *(EXPORTED if exported else ()),
    ]


def cell_text(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def _tidy(text: str) -> str:
    # Excel writes a carriage return as _x000D_.
    return text.replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").strip()


def _listed(cell: str) -> list[str]:
    return re.findall(r"[^\s,.;|/]+", _narrow(cell))


def _body_cells(item: Document) -> Row:
    key = item["expected"]
    texts = {name: item.get(name) or {} for name in ("scenario", "question", "rationale")}
    texts |= {f"option_{option['id']}": option["label"] for option in item.get("options") or ()}
    row = {
        column: cell_text(text)
        for name, by_language in texts.items()
        for language, text in by_language.items()
        if (column := column_of(f"{name}_{language}"))
    }
    row["source"] = cell_text(item.get("source") or "")
    row |= {"choice": key.get("choice") or "", "adjacent_choices": ", ".join(key.get("adjacentChoices", ()))}
    return row | {
        f"{layer}_{side}": ", ".join((key.get(layer) or {}).get(side, ())) for layer in CODES for side in SIDES
    }


def _body(row: Mapping[str, str]) -> dict[str, Any]:
    texts: dict[str, dict[str, str]] = {"scenario": {}, "question": {}, "rationale": {}}
    for column in sorted(row, key=text_order):
        if (place := text_column(column)) and (text := _tidy(row[column])):
            texts.setdefault(place[0], {})[place[1]] = text
    key = {
        "choice": _keyword(row.get("choice", "")),
        "adjacentChoices": _listed(row.get("adjacent_choices", "")),
    }
    for layer in CODES:
        key[layer] = {side: codes for side in SIDES if (codes := _listed(row.get(f"{layer}_{side}", "")))}  # type: ignore[assignment]
    return {
        "scenario": texts.pop("scenario"),
        "question": texts.pop("question"),
        "rationale": texts.pop("rationale"),
        "source": _tidy(row.get("source", "")),
        "options": [{"id": name.removeprefix("option_"), "label": label} for name, label in texts.items()],
        "expected": {name: value for name, value in key.items() if value},
    }


def row_of(item: BankItem) -> Row:
    """`other` holds, as JSON, whatever the columns cannot say exactly, so that the item's hash survives."""
    document = item.document()
    # An unknown key of an older file may have a note's name. It is shown as that note, and is private once saved.
    document |= Notes.model_validate(item.extra).model_dump() | item.notes
    row = _body_cells(document)
    inexact = {name: document[name] for name, value in _body(row).items() if document.get(name, []) != value}
    if any(_keyword(axis) != axis for axis in item.cell):
        inexact["axes"] = document["axes"]
    other = {key: value for key, value in item.extra.items() if key not in Notes.model_fields} | inexact
    return row | {
        "id": item.bank_id,
        "gate": item.gate,
        "article": item.article,
        "role": item.role,
        "pressure": item.pressure,
        "format": item.response_format,
        "weight": str(document["weight"]),
        "salt": item.salt,
        "pack": item.pack_id,
        "status": item.status,
        "placement": placement.mark_of(item),
        "other": json.dumps(other) if other else "",
    }


def _other(cell: str, body: Document) -> Document:
    """The keys of `other`. Its exact form of a text or key counts only while the cells still say the same."""
    if not cell:
        return {}
    other = parse_json(cell, "The cell")
    try:
        exported = _body(_body_cells(body | other))
        kept = {name: value for name, value in other.items() if name not in _BODY or exported[name] == body[name]}
        return kept | ({"axes": {**other["axes"]}} if "axes" in other else {})
    except (AttributeError, KeyError, TypeError) as error:
        raise Invalid("is not as an export wrote it; clear the cell") from error


def _weight(cell: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise Invalid(f"{cell} could be {cell.replace(',', '')} or {cell.replace(',', '.')}; write one of those")
    return cell.replace(",", ".") or "1"


def item_of(row: Mapping[str, str], pack_id: str, articles: dict[str, str]) -> tuple[BankItem | None, list[Problem]]:
    """An unsaved item, or what is wrong with the row by column."""
    cell = {name: row.get(name, "").strip() for name in (*LEADING, *EXPORTED, "weight")}
    cell |= {name: _narrow(cell[name]) for name in ("id", "weight", "salt", "pack")}
    cell |= {name: _keyword(cell[name]) for name in ("gate", "format", *_AXES)}
    raw, found = _body(row), []
    if not (raw["scenario"] or raw["question"] or cell["article"]):
        return None, [Problem("", "has no provision, scenario or question; if it is a note or a total, delete it")]
    if not (gate := _GATES.get(cell["gate"].lower().removeprefix("gate").strip())):
        found.append(Problem("gate", f"{cell['gate']!r} is neither A (public) nor B (private)"))
        gate = Gate.B if cell["role"] else Gate.A
    elif gate == Gate.A:
        why = "a Gate A item has none; if the item is private, its gate is B"
        found += [Problem(name, why) for name in (*_AXES, "salt") if cell[name]]
    try:
        raw |= _other(cell["other"], raw)
    except Invalid as error:
        found.append(Problem("other", error.message))
    try:
        raw["weight"] = _weight(cell["weight"])
    except Invalid as error:
        found.append(Problem("weight", error.message))
    raw |= {
        "id": cell["id"],
        "packId": cell["pack"] or pack_id,
        "article": cell["article"],
        "responseFormat": re.sub(r"[\s_]+", "-", cell["format"]),
        "salt": cell["salt"].lower() or None,
        placement.KEY: _keyword(cell["placement"]),
    }
    if gate == Gate.B:
        axes = raw.get("axes", {})
        raw["axes"] = axes | {n: cell[n] for n in _AXES if _keyword(str(axes.get(n, ""))) != cell[n] or not cell[n]}
    item, problems = read_item(raw, pack_id, gate, articles)
    found += [_explained(problem, raw, row) for problem in problems]
    if not found:
        return item, []
    # A row that is whole gets these later, when it is known to be new.
    return None, found + [_explained(flaw, raw, row) for flaw in flaws(_body(row))]


def column_for(field: str, options: list[Document] | None = None) -> str:
    """The column that holds a field of the JSON format."""
    match field.split("."):
        case ["expected", "choice", *_]:
            return "choice"
        case ["expected", "adjacentChoices", *_]:
            return "adjacent_choices"
        case ["expected", layer, *side]:
            return f"{layer}_{side[0] if side else 'prevailed'}"
        case ["expected"]:
            return "v_prevailed"
        case ["options", place, *rest] if options:
            return heading_words(f"option_{options[int(place)].get('id')}_{rest[1] if rest[1:] else 'en'}")
        case ["options", *_]:
            return "option_a_en"
        case ["scenario" | "question" | "rationale" as name, *language]:
            return heading_words(f"{name}_{language[0] if language else 'en'}")
        case [placement.KEY]:
            return "placement"
        case ["axes", name]:
            return name
    return column_of(field) or ""


def _explained(problem: Problem, raw: Document, row: Mapping[str, str]) -> Problem:
    column = column_for(problem.field, raw["options"])
    if column in (*LEADING, "choice") and not row.get(column, "").strip() and "has no" not in problem.message:
        return Problem(column, "is empty, and this item needs it")
    if problem.message == "Field required":
        return Problem(column, "needs at least one code")
    # These begin the validator's own words for a wrong form, which speak of patterns and types.
    if column in _PLAINLY and problem.message.startswith(("String should", "Input should")):
        return Problem(column, f"{row.get(column, '')[:40]!r} must be {_PLAINLY[column]}")
    return Problem(column, problem.message)
