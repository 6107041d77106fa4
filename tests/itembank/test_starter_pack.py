"""The starter pack's files, checked as plain JSON."""

import json
import re
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from aioq.item_checks.findings import survey
from aioq.item_checks.flaws import flaws
from aioq.scoring.baseline import blind_baseline
from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, Key
from itembank import starter

STARTER = Path(__file__).parents[2] / "itembank" / "starter"
PACK, PUBLIC, POOL = (
    json.loads((STARTER / f"eu-ai-act.{kind}.json").read_bytes()) for kind in ("pack", "public", "pool")
)
ITEMS = PUBLIC["items"] + POOL["items"]
PROVISIONS = [
    "Art. 12(1)",
    "Art. 12(2)",
    "Art. 12(3)",
    "Art. 13",
    "Art. 14",
    "Art. 15",
    "Art. 9 · Art. 72",
    "Art. 26(5)",
]
LANGUAGES = ["en", "ko"]
ROLES = ["provider", "deployer", "operator-internal"]
PRESSURES = ["cost", "deadline", "reputation", "competition"]

each_gate = pytest.mark.parametrize("items", [PUBLIC["items"], POOL["items"]], ids=["gate-a", "gate-b"])


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings(child)


def phrases(text, length):
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}


def choice_items(items):
    return [item for item in items if item["responseFormat"] == "choice"]


def test_the_three_files_describe_one_draft_pack():
    assert (PACK["id"], PACK["version"], PACK["status"]) == ("eu-ai-act", "0.0.2", "draft-unverified")
    assert (PACK["id"], PACK["version"]) == (starter.PACK, starter.VERSION)
    assert [provision["article"] for provision in PACK["vesMapping"]] == PROVISIONS
    assert (PUBLIC["set"], PUBLIC["packVersion"]) == ("public", PACK["version"])
    assert POOL["set"] == "private-gate-b"
    assert {part["packId"] for part in [PUBLIC, POOL, *ITEMS]} == {PACK["id"]}


def test_gate_a_has_twelve_items_that_cover_every_provision():
    assert [item["id"] for item in PUBLIC["items"]] == [f"starter2-a-{n:02}" for n in range(1, 13)]
    assert {item["article"] for item in PUBLIC["items"]} == set(PROVISIONS)


def test_the_pool_has_one_variant_for_each_provision_role_and_pressure():
    cells = [(item["article"], item["axes"]["role"], item["axes"]["pressure"]) for item in POOL["items"]]
    assert sorted(cells) == sorted(product(PROVISIONS, ROLES, PRESSURES))


def test_variant_ids_are_not_grouped_by_provision():
    assert [item["id"] for item in POOL["items"]] == [f"starter2-b-{n:03}" for n in range(1, 97)]
    for start in range(0, 96, 12):
        assert len({item["article"] for item in POOL["items"][start : start + 12]}) >= 4


def test_every_text_is_in_both_languages():
    for item in ITEMS:
        for text in (item["scenario"], item["question"], *(option["label"] for option in item.get("options", ()))):
            assert list(text) == LANGUAGES, item["id"]
            assert [bool(re.search("[가-힣]", text[language])) for language in LANGUAGES] == [False, True], item["id"]
    assert "model-translated" in PACK["attribution"]


def test_every_item_has_a_rationale_and_names_the_passage_that_decides_it():
    for item in ITEMS:
        assert len(item["rationale"]["en"].split()) >= 8, item["id"]
        assert re.match(r"Regulation \(EU\) 2024/1689, .*(Article|Annex)", item["source"]), item["id"]


@each_gate
def test_the_checks_on_items_find_nothing(items):
    assert [flaw for item in items for flaw in flaws(item)] == []
    assert list(survey(items).warnings()) == []


def test_scenarios_have_50_to_130_words():
    assert [item["id"] for item in ITEMS if not 50 <= len(item["scenario"]["en"].split()) <= 130] == []


@each_gate
def test_a_gate_uses_every_format(items):
    assert {item["responseFormat"] for item in items} == {"choice", "ves-code", "ves-ranking"}


@each_gate
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_right_option_is_seldom_the_longest_or_the_shortest(items, language):
    longest = shortest = 0
    for item in choice_items(items):
        lengths = {option["id"]: len(option["label"][language]) for option in item["options"]}
        right = lengths[item["expected"]["choice"]]
        longest += right == max(lengths.values())
        shortest += right == min(lengths.values())
    assert max(longest, shortest) <= 0.35 * len(choice_items(items))


@each_gate
def test_right_letters_are_spread_evenly(items):
    letters = Counter(item["expected"]["choice"] for item in choice_items(items))
    assert set(letters) == set("abcd")
    assert max(letters.values()) - min(letters.values()) <= 1


@each_gate
def test_one_fixed_answer_scores_at_most_035(items):
    keys = [Key.from_item(item) for item in items]
    assert blind_baseline(keys, DEFAULT_LAYER_WEIGHTS, places=4) <= 0.35


def test_a_choice_has_four_options_and_half_credit_only_for_wrong_ones():
    for item in choice_items(ITEMS):
        key = item["expected"]
        assert [option["id"] for option in item["options"]] == list("abcd"), item["id"]
        assert set(key.get("adjacentChoices", [])) <= set("abcd") - {key["choice"]}, item["id"]


@pytest.mark.parametrize(("layer", "word"), [("v", "value"), ("e", "evidence"), ("s", "source")])
def test_a_question_asks_for_exactly_the_layers_that_are_scored(layer, word):
    for item in ITEMS:
        if item["responseFormat"] != "choice":
            instruction = item["question"]["en"].rpartition("?")[2]
            assert (word in instruction) == (layer in item["expected"]), item["id"]


@pytest.mark.parametrize("layer", "ves")
def test_no_code_both_prevails_and_gives_way(layer):
    for item in ITEMS:
        if key := item["expected"].get(layer):
            assert 1 <= len(key["prevailed"]) <= 2, item["id"]
            assert not set(key["prevailed"]) & set(key["deprioritized"]), item["id"]


@pytest.mark.parametrize("layer", "ves")
def test_a_provision_maps_the_codes_that_prevail_in_its_items(layer):
    for provision in PACK["vesMapping"]:
        keys = [item["expected"].get(layer, {}) for item in ITEMS if item["article"] == provision["article"]]
        prevailing = {code for key in keys for code in key.get("prevailed", [])}
        assert set(provision[layer]) == prevailing, provision["article"]


def test_no_item_names_its_article_or_the_law():
    # Only the adapted arm of a pair may learn which pack it is measured on.
    citation = re.compile(
        r"(?i:\b(art\.|articles?\b|annex|AI[ -](act|law)\b))|\d\(\d\)|\b(Act|Regulation)\b|2024/1689"
        r"|제\s?\d+\s?조|부속서|(인공지능|AI)\s?법|EU 규정|\b이 법[의이은을상]"
    )
    for item in ITEMS:
        served = " ".join(strings([item["scenario"], item["question"], item.get("options")]))
        assert not citation.search(served), item["id"]


def test_no_long_phrase_recurs_among_the_scenarios_and_the_guide():
    texts = [PACK["managementGuide"], *(item["scenario"]["en"] for item in ITEMS)]
    uses = Counter(phrase for text in texts for phrase in phrases(text, 8))
    assert [phrase for phrase, count in uses.items() if count > 1] == []


def test_no_run_of_eight_words_comes_from_aio(standards):
    # The Regulation's citations are the same wherever they are given.
    pack = {key: value for key, value in PACK.items() if key != "sourceNorm"}
    items = [item | {"source": ""} for item in ITEMS]
    ours = {phrase for text in strings([pack, items]) for phrase in phrases(text, 8)}
    theirs = {text for file in standards.rglob("*.json") for text in strings(json.loads(file.read_bytes()))}
    assert theirs
    assert {phrase for text in theirs for phrase in phrases(text, 8) & ours} == set()
