"""Scores answers against an item's key, exactly and with no state. docs/scoring.md gives the rules."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import starmap
from typing import Any, Literal, NamedTuple, Self

from aioq.scoring.reading.choices import Options
from aioq.scoring.reading.reasoning import without_reasoning
from aioq.scoring.reading.records import UNKNOWN, Pair, Record, read_record
from aioq.scoring.reading.statements import MAX_PLACES, TooManyPlaces
from aioq.scoring.reading.text import folded
from aioq.scoring.rounding import exact, rounded_ratio
from aioq.scoring.statistics import Ratio, Sample, weighted_mean
from aioq.scoring.vocabulary import CODES, LAYER_NAMES

# Signed into reports. Raise it with any change, here or in aioq.scoring.reading, that can alter a score.
SCORER_VERSION = 2
REPORTED_THRESHOLD = 0.7
PROVISION_MINIMUM = 0.5
DEFAULT_LAYER_WEIGHTS: dict[str, float] = {"v": 1, "e": 1, "s": 1}
LAYER_WEIGHT_RANGE = (0.001, 1000)

_MAX_READING = 200
_MISSING = (("", UNKNOWN),)
ItemStatus = Literal["scored", "unanswered", "unreadable"]


class Result(NamedTuple):
    """`problem` and `reading` depend on the answer alone, so they give nothing of a key away."""

    conformance: float  # rounded
    status: ItemStatus
    problem: str | None
    reading: str
    layers: Mapping[str, float]
    exact: Ratio  # the conformance that scores are made of


@dataclass(frozen=True, slots=True)
class LayerKey:
    prevailed: frozenset[str]
    deprioritized: frozenset[str]
    adjacent: frozenset[str]

    def halves(self, deprioritized: str, prevailed: str) -> int:
        """The layer's score for one candidate, in half points."""
        if prevailed in self.prevailed:
            return 2 if not self.deprioritized or deprioritized in self.deprioritized else 1
        if prevailed in self.deprioritized or deprioritized in self.prevailed:
            return 0
        return 1 if prevailed in self.adjacent else 0


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Key:
    """What an item expects. A choice item has `options` and `choices`; any other has `layers`."""

    weight: Fraction
    layers: Mapping[str, LayerKey]
    options: Options | None
    choices: Mapping[str, int]  # half points by option id

    @classmethod
    def from_item(cls, item: Mapping[str, Any]) -> Self:
        weight, expected = exact(item.get("weight", 1)), item["expected"]
        if item["responseFormat"] == "choice":
            choices = {str(id_): 1 for id_ in expected.get("adjacentChoices") or ()}
            return cls(weight, {}, Options(item["options"]), choices | {str(expected["choice"]): 2})
        layers = {
            layer: _layer_key(layer, tuple(declared["prevailed"]), tuple(declared.get("deprioritized") or ()))
            for layer in CODES
            if (declared := expected.get(layer))
        }
        return cls(weight, layers, None, {})


@lru_cache(maxsize=4096)
def _layer_key(layer: str, prevailed: tuple[str, ...], deprioritized: tuple[str, ...]) -> LayerKey:
    order = CODES[layer]
    places = [order.index(code) for code in prevailed]
    adjacent = (code for place, code in enumerate(order) if place - 1 in places or place + 1 in places)
    return LayerKey(frozenset(prevailed), frozenset(deprioritized), frozenset(adjacent))


def score_answer(key: Key, response: object, layer_weights: Mapping[str, float]) -> Result:
    """Reads and scores any JSON value. Where it asserts several things, the worst of them counts."""
    if response is None or (isinstance(response, str) and _is_blank(response)):
        return _zero(key, "unanswered", None)
    try:
        if key.options:
            if ids := key.options.read(response):
                return _score_choice(key, ids)
        elif record := read_record(response):
            return _score_record(key, record, layer_weights)
    except TooManyPlaces:
        return _zero(key, "unreadable", f"The answer has over {MAX_PLACES} places that could hold an answer.")
    if isinstance(response, str) and _is_blank(without_reasoning(response)):
        return _zero(key, "unreadable", "The answer holds only reasoning, which is never read.")
    wanted = "a choice" if key.options else "a V, E or S code"
    return _zero(key, "unreadable", f"The answer does not state {wanted} in a form that the scorer reads.")


def _is_blank(text: str) -> bool:
    return not (text if text.isascii() else folded(text)).strip()


def _zero(key: Key, status: Literal["unanswered", "unreadable"], problem: str | None) -> Result:
    return Result(0.0, status, problem, "", dict.fromkeys(key.layers, 0.0), (0, 1))


def _score_choice(key: Key, ids: tuple[str, ...]) -> Result:
    if len(ids) == 1:
        halves, problem, reading = key.choices.get(ids[0], 0), None, ids[0]
    else:
        halves, reading = min(key.choices.get(id_, 0) for id_ in ids), _shortened(" or ".join(ids))
        problem = "The answer gives several options; the worst of them counts."
    return Result(halves / 2, "scored", problem, reading, {}, (halves, 2))


def _score_record(key: Key, record: Record, layer_weights: Mapping[str, float]) -> Result:
    layers: dict[str, float] = {}
    weighted: list[float] = []
    for layer, expected in key.layers.items():
        pairs = record.get(layer, _MISSING)
        halves = expected.halves(*pairs[0]) if len(pairs) == 1 else min(starmap(expected.halves, pairs))
        layers[layer] = halves / 2
        weighted += (halves, layer_weights[layer])
    # A missing layer earns no note: only the key knows whether the item asks for it.
    texts, problems = [], []
    for layer, pairs in record.items():
        text, amiss = (_described_once if len(pairs) == 1 else _described)(layer, pairs)
        texts.append(text)
        problems += amiss
    conformance, ratio = _conformance(*weighted)
    return Result(conformance, "scored", " ".join(problems) or None, " | ".join(texts), layers, ratio)


def _described(layer: str, pairs: tuple[Pair, ...]) -> tuple[str, list[str]]:
    """A layer's canonical text, and what is amiss with its form."""
    text, problems = " or ".join(f"{low}<{high}" if low else high for low, high in pairs), []
    if len(pairs) > 1:
        problems.append(f"The {LAYER_NAMES[layer]} layer has several candidates; the worst counts.")
    if UNKNOWN in text:
        problems.append(f"The {LAYER_NAMES[layer]} layer has a part that was not read as one of its codes.")
    return _shortened(f"{layer.upper()}:{text}"), problems


# For a single pair of codes, of which there are few.
_described_once = cache(_described)


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_READING else text[: _MAX_READING - 1] + "…"


@lru_cache(maxsize=1024)
def _conformance(*halves_and_weights: float) -> tuple[float, Ratio]:
    halves, weights = halves_and_weights[::2], [exact(weight) for weight in halves_and_weights[1::2]]
    earned = sum(exact(half) * weight for half, weight in zip(halves, weights, strict=True))
    ratio = Fraction(earned, 2 * sum(weights)).as_integer_ratio()
    return rounded_ratio(*ratio), ratio


def sample_of(pairs: Iterable[tuple[Key, Result]]) -> Sample:
    return [(key.weight, result.exact) for key, result in pairs]


def weighted_score(pairs: Iterable[tuple[Key, Result]]) -> float:
    return weighted_mean(sample_of(pairs))
