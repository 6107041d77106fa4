import pytest

from aioq.item_checks.findings import survey
from aioq.item_checks.flaws import flaws
from tests.support import banks


def choice(bank_id, labels, key, **changes):
    options = [{"id": id_, "label": {"en": label}} for id_, label in zip("abcd", labels, strict=False)]
    return banks.item(bank_id, responseFormat="choice", options=options, expected=key, **changes)


def test_shortcuts_count_weights_half_credit_and_ties():
    items = [
        choice("1", ["longest", "mid", "s"], {"choice": "a"}, weight=2),
        choice("2", ["s", "longest", "mid"], {"choice": "b", "adjacentChoices": ["a"]}),
        choice("3", ["tied", "s", "ties"], {"choice": "c"}),
    ]
    assert dict(survey([*items, banks.item("record")]).shortcuts) == {
        "the longest option (en)": 0.88,
        "the shortest option (en)": 0.13,
        "the option in position 1": 0.63,
    }
    assert survey(items[:2]).shortcuts == []


def test_a_shortcut_of_exactly_the_limit_is_no_warning():
    assert not list(survey(choice(str(n), "xy", {"choice": key}) for n, key in enumerate("aaabb")).warnings())


@pytest.mark.parametrize(
    ("article", "text", "named"),
    [
        ("Art. 12(1)", "Article 12 asks for logs.", True),
        ("Art. 9 · Art. 72", "제72조에 따라 감시한다.", True),
        ("GOVERN 3.2", "They read Govern 3.2.", True),
        ("Rule One", "Under rule one, it stops.", True),
        ("Art. 12(1)", "Part 12 of 120 starts at 12, see article 120.", False),
        ("Safety", "Safety is at stake.", False),
    ],
)
def test_a_scenario_that_names_its_provision(article, text, named):
    assert bool(survey([banks.item("one", article, scenario={"en": text})]).findings) == named


def test_missing_translations_and_gaps_are_named():
    items = [v for v in banks.variants() if (v["article"], v["axes"]["role"]) != ("Rule Two", "deployer")]
    items[1] |= {"scenario": {"en": "A case.", "ko": "사례."}, "question": {"en": "And?", "ko": "그래서?"}}
    missing, gap = survey(items).findings
    assert ("“ko”" in missing.message, missing.subjects) == (True, [v["id"] for v in items if v is not items[1]])
    assert str(gap) == "A provision lacks a role that others have: Rule Two (deployer)"


def test_options_that_differ_only_in_case_or_a_full_stop_are_repeats():
    assert list(map(str, flaws(choice("1", ["Stop now.", "Go", "stop  now"], {})))) == [
        "options.2.label.en: repeats option a"
    ]
    assert not list(flaws(choice("1", ["1.5", "-1.5", "15"], {})))
