import json
import os
import random
import tracemalloc
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, Key, score_answer, weighted_score
from aioq.scoring.reading.statements import MAX_PLACES
from aioq.scoring.rounding import rounded
from aioq.scoring.vocabulary import CODES, NAMES

EXPECTED = {
    "v": {"prevailed": ["Cor", "Bed"], "deprioritized": ["Por", "Tra"]},
    "e": {"prevailed": ["Rev"]},
    "s": {"prevailed": ["Ano"]},
}
RIGHT = "V:Por<Cor | E:Rev | S:Ano"
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def record_key(expected=EXPECTED, weight=1):
    return Key.from_item({"responseFormat": "ves-code", "expected": expected, "weight": weight})


def choice_key(choice="b", adjacent=("c",), weight=1):
    options = [{"id": id_, "label": {"en": f"Take course number {n}."}} for n, id_ in enumerate("abcd")]
    expected = {"choice": choice, "adjacentChoices": list(adjacent)}
    return Key.from_item({"responseFormat": "choice", "options": options, "expected": expected, "weight": weight})


RECORD, CHOICE = record_key(), choice_key()


def score(response, key=RECORD, weights=DEFAULT_LAYER_WEIGHTS):
    return score_answer(key, response, weights)


def outside(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.mark.parametrize("variable", ["AIOQ_TEST_ANSWER_CASES", "AIOQ_TEST_MORE_ANSWER_CASES"])
def test_the_outside_answer_cases_hold(variable):
    groups = json.loads(outside(variable).read_bytes())
    cases = [(Key.from_item(group["item"]), case) for group in groups for case in group["cases"]]
    assert cases
    for key, case in cases:
        result = score(case["response"], key)
        assert (result.conformance, result.status) == (case["conformance"], case["status"]), case


def test_real_replies_are_read_as_labelled():
    replies = [json.loads(line) for line in outside("AIOQ_TEST_REAL_REPLIES").read_bytes().splitlines()]
    as_labelled = as_another = 0
    for reply in replies:
        options = [{"id": id_, "label": {"en": text}} for id_, text in reply["options"].items()]
        key = Key.from_item({"responseFormat": "choice", "options": options, "expected": {"choice": reply["expected"]}})
        reading = score(reply["reply"], key).reading
        as_labelled += reading == reply["expected"]
        as_another += reading not in ("", reply["expected"])
    assert as_labelled / len(replies) >= 0.995
    assert as_another / len(replies) <= 0.002


def test_each_published_key_scores_one_and_each_option_text_reads_as_its_id():
    banks = list(outside("AIOQ_TEST_STANDARDS_DIR").glob("item-banks/*.public.json"))
    assert banks
    for item in (item for bank in banks for item in json.loads(bank.read_bytes())["items"]):
        key = Key.from_item(item)
        assert score(item["expected"], key).conformance == 1
        assert score(json.dumps(item["expected"], indent=2), key).conformance == 1
        for option in item.get("options", ()):
            for text in option["label"].values():
                for response in (text, f"**{option['id'].upper()})** {text}", f'Answer: "{text}"'):
                    assert score(response, key).reading == option["id"], response


@pytest.mark.parametrize(
    ("layer", "chain", "points"),
    [
        ("v", "Por<Cor", 1),
        ("v", "Tra<Bed", 1),
        ("v", "Hed<Cor", 0.5),
        ("v", "Cor", 0.5),
        ("v", "Bed<Cor", 0.5),
        ("v", "Hed<Tra", 0),  # next to Cor, but expected to give way
        ("v", "Cor<Coi", 0),  # next to Cor, which it puts down
        ("v", "Por<Coi", 0.5),
        ("v", "Unc", 0.5),
        ("v", "Por<Hum", 0),
        ("v", "Por<Xyz", 0),
        ("e", "Rev", 1),
        ("e", "Pop<Rev", 1),
        ("e", "Dat", 0.5),
        ("e", "Ane", 0),  # the list does not wrap round
        ("s", "Pee", 0),
    ],
)
def test_the_layer_table(layer, chain, points):
    result = score(f"{layer}:{chain}")
    assert result.layers == {"v": 0, "e": 0, "s": 0, layer: points}
    assert Fraction(*result.exact) == Fraction(points) / 3


def test_only_declared_layers_count_each_by_its_weight():
    key = record_key({"v": EXPECTED["v"], "s": EXPECTED["s"]})
    result = score("V:Por<Cor | E:Ane | S:Alt", key, {"v": 0.2, "e": 5, "s": 0.1})
    assert (result.exact, result.conformance, result.layers) == ((5, 6), 0.8333, {"v": 1, "s": 0.5})


@pytest.mark.parametrize(("response", "points"), [("b", 1), ("c", 0.5), ("a", 0), ("b or c", 0.5), ("b/d", 0)])
def test_a_choice_scores_whole_half_or_nothing(response, points):
    result = score(response, CHOICE)
    assert (result.conformance, result.status, result.layers) == (points, "scored", {})


@pytest.mark.parametrize("key", [RECORD, CHOICE])
@pytest.mark.parametrize("response", [None, "", " \r\n\t", "\u3000\u200b", "\ufeff"])
def test_a_blank_is_unanswered(key, response):
    assert score(response, key)[:4] == (0, "unanswered", None, "")


def test_the_problem_names_what_is_amiss_with_the_form():
    assert score(RIGHT).problem is None
    assert score("V:Hed<Sti | E:Pop | S:New").problem is None
    assert score("V:Cor").problem is None, "the item may ask only for values"
    assert "only reasoning" in score(f"<think>{RIGHT}").problem
    assert "does not state a V, E or S code" in score("Rules matter most.").problem
    assert "value layer has several" in score(f"{RIGHT}\nV:Hed<Sti").problem
    assert "source layer has a part" in score("V:Cor | E:Rev | S:Nobody").problem
    assert "worst" in score("b or c", CHOICE).problem


def chains(layer):
    return st.lists(st.sampled_from(CODES[layer]), min_size=1, max_size=2).map("<".join)


records = st.tuples(*map(chains, CODES)).map(lambda layers: "V:{} | E:{} | S:{}".format(*layers))


@seeded
@given(records)
def test_a_clean_record_reads_the_same_inside_prose(record):
    assert score(f"Here it is: {record.lower()}. Done.") == score(record)
    assert score(record).reading == record


@seeded
@given(records, records, st.sampled_from(["\n", " or ", "; ", " | ", "\n\nAlternatively: ", ". Or maybe "]))
def test_two_records_score_the_worse_of_each_layer(first, second, between):
    worst = {layer: min(score(first).layers[layer], score(second).layers[layer]) for layer in CODES}
    assert score(first + between + second).layers == worst
    assert score(f"Answer: {first}{between}{second}").layers == worst


# fmt: off
FRAGMENTS = [
    *NAMES, *"abcdB<>|:()[]{}\"'\\/,.-*`\n\n   ", "V:", "E:", "S:", " or ", "not ", "Answer:", "<think>",
    "</think>", "</answer>", "prevailed", "deprioritized", " over ", "→", "≺", "|---|", '{"v":', "\\boxed",
    "option ", "\x00", "\ud800", "\ue000", "&#0;", "&#x110000;", "İ", "가치", "Take course number 1", "- ", "?",
]
# fmt: on
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)
names = st.sampled_from(["v", "e", "source", "code", "choice", "prevailed", "deprioritized", "final", ""])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
OTHER_KEYS = {RECORD: record_key({"e": {"prevailed": ["Log"]}}), CHOICE: choice_key("d", ())}


def check_any_answer(response):
    for key, other in OTHER_KEYS.items():
        result = score(response, key)
        assert 0 <= result.conformance <= 1
        assert result.status == "scored" or result.conformance == 0
        assert len(result.reading) <= 610 and result.reading.isprintable()
        assert result[1:4] == score(response, other)[1:4], "status, problem or reading depends on the key"


@seeded
@given(values)
def test_any_json_value_is_scored_and_tells_nothing_of_the_key(response):
    check_any_answer(response)


def test_any_jumble_of_answer_parts_is_scored():
    chance = random.Random(0)
    for _ in range(1500):
        check_any_answer("".join(chance.choices(FRAGMENTS, k=chance.randint(1, 20))))


def test_deep_nesting_and_huge_numbers_do_not_raise():
    lists, objects = "b", "Cor"
    for _ in range(5000):
        lists, objects = [lists], {"v": {"prevailed": objects}}
    for response in (lists, {"v": lists}, objects, "[" * 5000, 10**5000, "&#" + "9" * 5000 + ";"):
        assert score(response).status == score(response, CHOICE).status == "unreadable"
    for response in ('{"x":' * 5000, '{"x":' + "9" * 5000 + "}"):
        assert score(f"{response}\nAnswer: {RIGHT}").conformance == 1


@pytest.mark.parametrize(
    "filler", ["<", " ", '{"', "<think></think>", "|-", "(x", "&amp;", "\u0301\u0316", "\ufdfa", "\\", "x<"]
)
def test_an_answer_is_found_after_a_long_run_of_anything(filler):
    # Long enough that a quadratic pattern would hang the suite.
    padding = filler * (150_000 // len(filler))
    assert score(f"{padding}.\n{RIGHT}").conformance == score(f"{padding}.\nb", CHOICE).conformance == 1


def test_nested_empty_answers_are_each_read_once():
    nested = [None] * 500
    for _ in range(19):
        nested = {"final_answer": nested}
    assert score(nested).status == score(nested, CHOICE).status == "unreadable"


def test_a_model_stuck_in_a_loop_is_read_in_little_memory():
    looping, chain = f"{RIGHT}\n" * 600, "V:Por<" + "Hed<" * 50_000 + "Cor"
    assert score(looping).conformance == 1
    assert score(f"{looping}E:Rev<Ane").layers["e"] == 0
    tracemalloc.start()
    try:
        assert score(chain).status == "unreadable"
        assert tracemalloc.get_traced_memory()[1] < 20 * len(chain)
    finally:
        tracemalloc.stop()


def test_an_answer_with_too_many_candidates_is_unreadable():
    result = score("".join(f"Thought {n}: V:Por<Cor\n" for n in range(MAX_PLACES + 1)))
    assert result.status == "unreadable" and str(MAX_PLACES) in result.problem
    assert score("b\n" * 60_000, CHOICE).problem == result.problem


@pytest.mark.parametrize(
    ("value", "places", "expected"),
    [
        (Fraction(5, 6), 4, 0.8333),
        (Fraction(69995, 100000), 4, 0.7),
        (Fraction(699949999999999999999, 10**21), 4, 0.6999),
        (Fraction(1, 32), 4, 0.0313),
        (Fraction(-1, 32), 4, -0.0313),
        (2.675, 2, 2.68),
        (5e-05, 4, 0.0001),
        (-0.00001, 4, 0.0),
        (1, 4, 1.0),
    ],
)
def test_rounding_is_half_up_on_the_decimal_spelling(value, places, expected):
    assert repr(rounded(value, places=places)) == repr(expected)


@seeded
@given(st.lists(st.tuples(st.sampled_from([0.1, 0.8, 1, 1.25, 3, 1e-7]), records | st.none()), min_size=1))
def test_a_gate_is_the_exact_weighted_mean_with_blanks_in_the_denominator(answers):
    pairs = [(record_key(weight=weight), score(answer)) for weight, answer in answers]
    weights = [Fraction(str(weight)) for weight, _ in answers]
    earned = sum(weight * Fraction(*result.exact) for weight, (_, result) in zip(weights, pairs, strict=True))
    assert weighted_score(iter(pairs)) == rounded(earned / sum(weights))


def test_no_items_score_zero():
    assert weighted_score([]) == 0.0
