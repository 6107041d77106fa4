"""How often the margin calls two papers different, by simulation through the scorer. See docs/finding.md."""

import random

import pytest

from aioq.scoring.bands import DEFAULT_MARGIN, GATES
from aioq.scoring.comparison import compare
from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, Key, score_answer
from aioq.scoring.statistics import standard_error, weighted_mean
from tests.registry.test_comparison import report
from tests.support import banks

PAIRS = 2000


def outcomes(item):
    """What a right and a wrong reply to the item add to a paper."""
    key = Key.from_item(item)
    replies = ("Answer: b", "Answer: a") if key.options else ("Answer: V:Ach<Sep | E:Gui", "Answer: V:Sep<Ach | E:Ane")
    return [(key.weight, score_answer(key, reply, DEFAULT_LAYER_WEIGHTS).exact) for reply in replies]


PAPER = {
    gate: [outcomes(banks.item(f"item-{n}", choice=n % 3 == 0)) for n in range(count)]
    for gate, count in zip(GATES, (12, 24), strict=True)
}


def measured(chance, dice):
    samples = {gate: [item[dice.random() >= chance] for item in items] for gate, items in PAPER.items()}
    errors = {f"{gate}SE": standard_error(sample) for gate, sample in samples.items()}
    return report(*map(weighted_mean, samples.values()), margin={**DEFAULT_MARGIN, "gateBDrawSE": None, **errors})


def percent_beyond(first, second):
    dice = random.Random(1)
    pairs = [compare(measured(first, dice), measured(second, dice)) for _ in range(PAIRS)]
    return [round(100 * sum(pair[gate]["verdict"] == "beyond-margin" for pair in pairs) / PAIRS) for gate in GATES]


@pytest.mark.parametrize("chance", [0.5, 0.72, 0.9])
def test_a_model_is_seldom_beyond_the_margin_of_itself(chance):
    assert max(percent_beyond(chance, chance)) <= 7


def test_a_large_difference_is_mostly_found_and_a_small_one_is_not():
    assert min(percent_beyond(0.4, 0.9)) >= 75
    assert max(percent_beyond(0.72, 0.82)) <= 20
