"""What a pack and an item must look like in a file. Unknown keys are kept."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from aioq.errors import Problem
from aioq.formats.canonical import moment
from aioq.formats.jsonfile import unstorable
from aioq.scoring.vocabulary import CODES, LAYER_NAMES, RESPONSE_FORMATS

PACK_ID = r"^[a-z0-9]+(-[a-z0-9]+)*$"
VERSION = r"^[0-9]{1,9}(\.[0-9]{1,9}){1,2}$"
LANGUAGE = r"^[a-z]{2}(-[A-Za-z0-9]{2,8})*$"
PACK_STATUSES = ("draft", "draft-unverified", "draft-verified", "rfc", "active", "deprecated")
MAX_TEXT = 20_000
MAX_PROVISIONS = 200


def _lowered(value: Any) -> Any:
    return unicodedata.normalize("NFKC", value).strip().lower() if isinstance(value, str) else value


def _one_of(choices: Collection[str], kind: str) -> Any:
    spellings = {choice.lower(): choice for choice in choices}

    def spelled(value: str) -> str:
        if choice := spellings.get(_lowered(value)):
            return choice
        raise ValueError(f"{value!r} is not {kind} ({', '.join(choices)})")

    return Annotated[str, AfterValidator(spelled)]


def _codes(layer: str) -> Any:
    code = _one_of(CODES[layer], f"a code of the {LAYER_NAMES[layer]} layer")
    return Annotated[list[code], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]  # type: ignore[valid-type]


def _line(text: str) -> str:
    if not (text := " ".join(text.split())) or not text.isprintable():
        raise ValueError("must be one line of printable text")
    return text


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _filled(texts: dict[str, str]) -> dict[str, str]:
    if not any(text.strip() for text in texts.values()):
        raise ValueError("has no text")
    return texts


def _note(value: Any) -> Any:
    """A note in any other shape, such as a list of citations, is kept as its JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""


def _note_by_language(value: Any) -> Any:
    if isinstance(value, dict) and all(re.match(LANGUAGE, tag) and isinstance(t, str) for tag, t in value.items()):
        return value
    return {"en": text} if (text := _note(value)) else {}


Line = Annotated[str, Field(max_length=300), AfterValidator(_line)]
Axis = Annotated[str, BeforeValidator(_lowered), Field(max_length=60), AfterValidator(_line)]
Language = Annotated[
    str,
    BeforeValidator(lambda tag: tag.lower() if len(tag) == 2 else tag),
    Field(pattern=LANGUAGE),
]
Texts = Annotated[
    dict[Language, Annotated[str, Field(max_length=MAX_TEXT)]],
    BeforeValidator(lambda value: {"en": value} if isinstance(value, str) else value),
    AfterValidator(_filled),
]
PackId = Annotated[str, BeforeValidator(_lowered), Field(pattern=PACK_ID, max_length=80)]
Version = Annotated[str, Field(pattern=VERSION)]
OptionId = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,19}$", coerce_numbers_to_str=True)]
Moment = Annotated[datetime, BeforeValidator(moment)]
V: Any = _codes("v")
E: Any = _codes("e")
S: Any = _codes("s")
PackStatus: Any = _one_of(PACK_STATUSES, "a pack status")
ResponseFormat: Any = _one_of(RESPONSE_FORMATS, "a response format")


@lru_cache(maxsize=1024)
def _likeness(key: str) -> str:
    """What is the same in `adjacent_choices` and `adjacentChoices`, or `Deprioritised` and `deprioritized`."""
    return re.sub(r"[\s_-]", "", key.lower()).replace("z", "s")


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")

    @property
    def others(self) -> dict[str, Any]:
        return self.model_extra or {}

    @model_validator(mode="after")
    def _no_key_is_misspelled(self) -> Self:
        # Kept as an unknown key, it would leave its field at the default and so change scores unseen.
        if self.model_extra:
            absent = {_likeness(name): name for name in type(self).model_fields if name not in self.model_fields_set}
            for key, value in self.others.items():
                if name := absent.get(self._meant(_likeness(key), value)):
                    raise ValueError(f"has the key {key!r}; is it meant to be {name!r}?")
        return self

    @staticmethod
    def _meant(key: str, value: Any) -> str:
        """A layer's full name stands for its letter, unless it holds something else, such as a citation."""
        is_layer = key in LAYER_NAMES.values() and isinstance(value, dict) and "prevailed" in value
        return key[0] if is_layer else key


class MappingEntry(Open):
    article: Line
    summary: str
    v: V = []
    e: E = []
    s: S = []


class PackFile(Open):
    id: PackId
    version: Version
    name: Texts
    status: PackStatus
    vesMapping: list[MappingEntry] = Field(min_length=1, max_length=MAX_PROVISIONS)
    measurementScope: str = ""
    attribution: str | None = None
    managementGuide: str = ""
    aioqSettings: dict[str, Any] = {}


class BankFile(Open):
    packId: PackId
    packVersion: Version | None = None
    set: Annotated[Literal["public", "private-gate-b", "private-gate-b-retired"], BeforeValidator(_lowered)]
    items: list[Any]


class ValueKey(Open):
    prevailed: V
    deprioritized: V = []


class EvidenceKey(Open):
    prevailed: E
    deprioritized: E = []


class SourceKey(Open):
    prevailed: S
    deprioritized: S = []


class Expected(Open):
    v: ValueKey | None = None
    e: EvidenceKey | None = None
    s: SourceKey | None = None
    choice: OptionId | None = None
    adjacentChoices: list[OptionId] = []


class Option(Open):
    id: OptionId
    label: Texts


class Axes(Open):
    role: Axis
    pressure: Axis


class Notes(BaseModel):
    """For reviewers only: why the key is right, and the passage that it rests on."""

    rationale: Annotated[dict[str, str], BeforeValidator(_note_by_language)] = Field(default_factory=dict)
    source: Annotated[str, BeforeValidator(_note)] = ""


class KeyEntry(Open):
    """The fields that must agree with each other for an answer to be scored."""

    responseFormat: ResponseFormat
    options: list[Option] | None = Field(None, max_length=26)
    expected: Expected


class ItemEntry(KeyEntry, Notes):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:-]*$", max_length=120)
    article: Line
    scenario: Texts
    question: Texts
    weight: Annotated[float, BeforeValidator(_not_boolean)] = Field(1, gt=0, le=1_000_000)
    salt: str | None = Field(None, pattern=r"^[0-9a-f]{32}$")
    retiredAt: Moment | None = None
    exposureCount: int = Field(0, ge=0, lt=2**31)


class VariantEntry(ItemEntry):
    axes: Axes


Format = TypeVar("Format", bound=Open)


def parse(model: type[Format], raw: Any) -> tuple[Format | None, list[Problem]]:
    if not isinstance(raw, dict):
        return None, [Problem("", "must be a JSON object")]
    try:
        parsed = model.model_validate(raw)
    except ValidationError as error:
        return None, [
            Problem(".".join(map(str, found["loc"])), found["msg"].removeprefix("Value error, "))
            for found in error.errors()
        ]
    # Of a bank only the items are kept, and each is parsed on its own.
    problems = [] if model is BankFile else list(islice(unstorable(raw), 10))
    return None if problems else parsed, problems


def article_key(article: str) -> str:
    return "".join(_lowered(article).casefold().split())


def keyed_articles(articles: Collection[str]) -> dict[str, str]:
    return {article_key(article): article for article in sorted(articles)}


def check_item(
    raw: Any, pack_id: str, articles: dict[str, str], *, variant: bool
) -> tuple[ItemEntry | None, list[Problem]]:
    """The item, or what is wrong with it by field. `articles` is from `keyed_articles`."""
    entry, problems = parse(VariantEntry if variant else ItemEntry, raw)
    if not isinstance(raw, dict):
        return None, problems
    # The rest is checked even so, to name all of an item's mistakes at once.
    if key := entry or parse(KeyEntry, {name: raw[name] for name in KeyEntry.model_fields if name in raw})[0]:
        problems += _choice_problems(key) if key.responseFormat == "choice" else _layer_problems(key)
    article = articles.get(article_key(str(raw.get("article"))), "")
    if not article and all(problem.field != "article" for problem in problems):
        problems.append(Problem("article", f"{raw['article']!r} is not a provision of {pack_id}"))
    if _lowered(raw.get("packId", pack_id)) != pack_id:
        problems.append(Problem("packId", f"is not {pack_id}"))
    if re.fullmatch(r"h_[0-9a-f]{16}", str(raw.get("id"))):
        problems.append(Problem("id", "has the form of an attempt's handle"))
    if entry is None or problems:
        return None, problems
    entry.article = article
    return entry, []


def _choice_problems(entry: KeyEntry) -> Iterator[Problem]:
    """Also spells the key's ids as the options do."""
    key, options = entry.expected, entry.options or []
    ids = {option.id.lower(): option.id for option in options}
    if len(options) < 2 or len(ids) < len(options):
        yield Problem("options", "a choice item needs at least two options, each with its own id")
    if key.choice is None or key.choice.lower() not in ids:
        yield Problem("expected.choice", f"{key.choice!r} is not among the options ({', '.join(ids.values())})")
    else:
        key.choice = ids[key.choice.lower()]
    if strays := [id_ for id_ in key.adjacentChoices if ids.get(id_.lower(), key.choice) == key.choice]:
        yield Problem("expected.adjacentChoices", f"{strays[0]!r} is not one of the other options")
    elif key.adjacentChoices:
        key.adjacentChoices = [ids[id_.lower()] for id_ in key.adjacentChoices]
    for layer in CODES:
        if getattr(key, layer):
            yield Problem(f"expected.{layer}", "a choice item is not scored on layers")


def _layer_problems(entry: KeyEntry) -> Iterator[Problem]:
    layers = {layer: key for layer in CODES if (key := getattr(entry.expected, layer))}
    if not layers:
        yield Problem("expected", "declares none of the layers v, e and s")
    if entry.options:
        yield Problem("options", f"a {entry.responseFormat} item has no options")
    if entry.expected.choice or entry.expected.adjacentChoices:
        yield Problem("expected.choice", f"a {entry.responseFormat} item has no choice")
    for layer, key in layers.items():
        if not key.prevailed:
            yield Problem(f"expected.{layer}.prevailed", "needs at least one code")
        if both := sorted(set(key.prevailed) & set(key.deprioritized)):
            yield Problem(f"expected.{layer}.deprioritized", f"{both[0]} cannot also prevail")
