import random
from fractions import Fraction
from itertools import product

import pytest

from aioq.scoring.baseline import blind_baseline
from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, Key, score_answer, weighted_score
from aioq.scoring.vocabulary import CODES


def record_key(weight=1, **expected):
    return Key.from_item({"responseFormat": "ves-code", "weight": weight, "expected": expected})


def choice_key(choice, adjacent=(), weight=1, ids="abc"):
    options = [{"id": id_, "label": {"en": f"Course {id_}{id_}"}} for id_ in ids]
    expected = {"choice": choice, "adjacentChoices": adjacent}
    return Key.from_item({"responseFormat": "choice", "weight": weight, "options": options, "expected": expected})


def test_no_items_have_no_baseline():
    assert blind_baseline([], DEFAULT_LAYER_WEIGHTS, 4) == 0.0


def test_items_that_expect_different_codes_cannot_both_be_won():
    keys = [record_key(e={"prevailed": ["Rev"]}), record_key(e={"prevailed": ["Cas"]})]
    assert blind_baseline(keys, DEFAULT_LAYER_WEIGHTS, 4) == 0.5


def test_one_letter_serves_items_whose_ids_differ_in_case():
    keys = [choice_key("a"), choice_key("A", ids="ABC"), choice_key("b")]
    assert blind_baseline(keys, DEFAULT_LAYER_WEIGHTS, 2) == 0.67


@pytest.mark.parametrize("seed", range(4))
def test_the_baseline_is_what_the_best_fixed_answers_really_score(seed):
    chance = random.Random(seed)
    weights = {"v": 2, "e": 1, "s": 0.5}
    keys = []
    for _ in range(6):
        codes = {layer: chance.sample(CODES[layer][:6], 3) for layer in chance.sample("ves", chance.randint(1, 3))}
        expected = {
            layer: {"prevailed": some[: chance.randint(1, 2)], "deprioritized": some[chance.randint(2, 3) :]}
            for layer, some in codes.items()
        }
        keys.append(record_key(chance.choice([0.8, 1, 1.2]), **expected))
        right, near = chance.sample("abc", 2)
        keys.append(choice_key(right, [near], chance.choice([0.9, 1])))

    def best(answers):
        def earned(answer):
            results = ((key, score_answer(key, answer, weights)) for key in keys)
            return sum((key.weight * Fraction(*result.exact) for key, result in results), Fraction(0))

        return max(answers, key=earned)

    record = " | ".join(
        best(f"{layer}:{low}{high}" for low, high in product(["", *(f"{c}<" for c in codes[:7])], codes[:8]))
        for layer, codes in CODES.items()
    )
    letter = best("abc")
    achieved = weighted_score((key, score_answer(key, letter if key.options else record, weights)) for key in keys)
    assert blind_baseline(keys, weights, 4) == achieved
