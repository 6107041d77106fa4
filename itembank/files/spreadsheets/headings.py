"""Which column each heading of a sheet names."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from locale import locale_alias

from aioq.scoring.vocabulary import CODES

SIDES = ("prevailed", "deprioritized")
CODE_COLUMNS = tuple(f"{layer}_{side}" for layer in CODES for side in SIDES)
LEADING = ("id", "gate", "article", "role", "pressure", "format")
TRAILING = ("choice", "adjacent_choices", *CODE_COLUMNS, "weight", "source")
EXPORTED = ("salt", "pack", "status", "placement", "other")

_SPELLINGS = {name.replace("_", ""): name for name in (*LEADING, *TRAILING, *EXPORTED)} | {
    "itemid": "id",
    "provision": "article",
    "responseformat": "format",
    "packid": "pack",
    "sourcepassage": "source",
}
_TEXT_COLUMN = re.compile(r"(scenario|question|rationale|option_[a-z0-9_]+?)(?:_([a-z]{2}(?:_[a-z0-9]{2,8})*))?")
_LETTERED_OPTION = re.compile(r"option_([a-z]\d*|\d+[a-z]?)(_\d+)?")
# “Scenario ID” and “Question no” are seldom Indonesian and Norwegian.
_LANGUAGES = {name[:2] for name in locale_alias if name[2:3] in ("", "_")} - {"id", "no", "nr"}
_LANGUAGE_TAG = re.compile(r"([a-z]{2})(-(Hans|Hant|Latn|Cyrl|Arab))?(-([A-Z]{2}|\d{3}))?")


def heading_words(heading: str) -> str:
    plain = unicodedata.normalize("NFKC", heading).lower().replace("prioritised", "prioritized")
    return "_".join(re.findall(r"[^\W_]+", plain))


@lru_cache(maxsize=4096)
def column_of(heading: str) -> str | None:
    """The column that a heading could name, however it is spaced or capitalised."""
    words = heading_words(heading[:100])
    if text := _TEXT_COLUMN.fullmatch(words):
        return f"{text[1]}_{text[2] or 'en'}"
    return _SPELLINGS.get(words.replace("_", ""))


@lru_cache(maxsize=4096)
def text_column(column: str) -> tuple[str, str] | None:
    """`option_a_pt_br` is the text `option_a` in the language `pt-BR`."""
    if not (text := _TEXT_COLUMN.fullmatch(column)):
        return None
    language, *subtags = (text[2] or "en").split("_")
    return text[1], "-".join([language, *(tag.title() if len(tag) == 4 else tag.upper() for tag in subtags)])


def columns_of(headings: Sequence[str]) -> list[str | None]:
    """Each heading's column, or None where it only looks like one, as “Option B rationale” does beside “Option B”."""
    columns = list(map(column_of, headings))
    texts = {text for column in columns if column and (text := text_column(column))}
    options = {name for name, _ in texts if name.startswith("option_")}
    lettered = set(filter(_LETTERED_OPTION.fullmatch, options))

    def is_meant(heading: str, column: str) -> bool:
        if not (text := text_column(column)):
            return True
        name, language = text
        # An export spells each heading exactly, and may hold any option id and language.
        exported = "other" in columns and heading == column
        if name in options - lettered:
            rivals = lettered if exported else options
            if any(name.startswith(f"{other}_") for other in rivals) or (lettered and not exported):
                return False
        usual = (tag := _LANGUAGE_TAG.fullmatch(language)) and tag[1] in _LANGUAGES
        return bool(exported or usual or {("scenario", language), ("question", language)} <= texts)

    return [c if c and is_meant(heading, c) else None for heading, c in zip(headings, columns, strict=True)]
