"""The blind baseline: how much of a score can be had without reading any item."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import lcm

from aioq.scoring.points import Key, LayerKey
from aioq.scoring.rounding import exact, rounded
from aioq.scoring.vocabulary import CODES


def blind_baseline(keys: Sequence[Key], layer_weights: Mapping[str, float], places: int) -> float:
    """The best score for one fixed record on every V/E/S item and one fixed id on every choice item.

    A score is a sum of one term for each layer and one for the choices, so each is maximised alone.
    """
    if not keys:
        return 0.0
    weights = {layer: exact(weight) for layer, weight in layer_weights.items()}
    choices: dict[str, Fraction] = defaultdict(Fraction)
    stakes: dict[str, dict[LayerKey, Fraction]] = {layer: defaultdict(Fraction) for layer in CODES}
    for key in keys:
        for id_, halves in key.choices.items():
            choices[id_.lower()] += key.weight * halves  # an id is read in either letter case
        declared = sum(weights[layer] for layer in key.layers)
        for layer, expected in key.layers.items():
            stakes[layer][expected] += key.weight * weights[layer] / declared
    best = max(choices.values(), default=Fraction(0)) + sum(_best(*entry) for entry in stakes.items())
    return rounded(best / (2 * sum(key.weight for key in keys)), places)


def _best(layer: str, stakes: Mapping[LayerKey, Fraction]) -> Fraction:
    """The most half points that one pair of codes earns in a layer."""
    unit = lcm(*(stake.denominator for stake in stakes.values()))
    earned: Counter[tuple[str, str]] = Counter()
    for expected, stake in stakes.items():
        points = int(stake * unit)
        for pair in product(("", *CODES[layer]), expected.prevailed | expected.adjacent):
            earned[pair] += points * expected.halves(*pair)
    return Fraction(max(earned.values(), default=0), unit)
