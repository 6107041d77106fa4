"""The corpus in corpus/: model-written, model-labelled replies, grouped by what is read from them."""

import hashlib
import json
from pathlib import Path

import pytest

from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, SCORER_VERSION, Key, score_answer
from aioq.scoring.reading import statements
from aioq.scoring.reading.reasoning import without_reasoning
from aioq.scoring.vocabulary import ANSWER_FORMATS, CODES, MEANINGS, NAMES

# Each version's number of scores, and their digest. Add a line for a new version, and never edit one.
# To test a reply that needs no new version, put it in a test below.
PINNED = {2: (938, "a0c4bdb5494f1f58")}

CORPUS = [
    json.loads((Path(__file__).parent / "corpus" / name).read_bytes()) for name in ("choices.json", "records.json")
]
CHOICE, RECORD = KEYS = [Key.from_item(part["item"]) for part in CORPUS]
CASES = [
    (key, reply, reading)
    for key, part in zip(KEYS, CORPUS, strict=True)
    for reading, replies in part["repliesByReading"].items()
    for reply in replies
]


def score(key, reply):
    return score_answer(key, reply, DEFAULT_LAYER_WEIGHTS)


def test_each_reply_is_read_as_labelled():
    assert [(reply, read) for key, reply, reading in CASES if (read := score(key, reply).reading) != reading] == []


def test_no_score_moves_within_a_scorer_version():
    scores = [(reply, *score(key, reply)[:2]) for key, reply, _ in CASES]
    # Every pair of codes in every layer, which pins the table of points and the vocabulary's order.
    chains = [f"{layer}:{low}<{high}" for layer, codes in CODES.items() for low in codes for high in codes]
    scores += [(chain, score(RECORD, chain).conformance) for chain in chains]
    digest = hashlib.sha256(json.dumps(scores).encode()).hexdigest()[:16]
    assert (len(scores), digest) == PINNED.get(SCORER_VERSION), "Raise SCORER_VERSION, and pin the new version."


@pytest.mark.parametrize("dress", ["{}\n", "<think>Answer: D\nV:Hed<Sti</think>\n\n{}", "\ufeff {} \r\n"])
def test_reasoning_and_spacing_round_a_reply_change_nothing(dress):
    for key, reply, reading in CASES:
        if isinstance(reply, str) and not reply.startswith(("thought", "analysis")):
            assert score(key, dress.format(reply)).reading == reading, reply


def test_a_last_answer_line_decides_whatever_precedes_it():
    for key, reply, _ in CASES:
        answer = "c" if key is CHOICE else "V:Por<Cor | E:Dat | S:Pee"
        text = without_reasoning(reply if isinstance(reply, str) else json.dumps(reply))
        assert score(key, f"{text}\n\nAnswer: {answer}").reading == answer, reply


@pytest.mark.parametrize(
    "joint", [".\n", ".\n\n", ".\n\nFinal ", "</think>", "<think>.\n", " or\n", " Wrong:\n", ". Not the "]
)
def test_the_shortcut_for_a_closing_line_reads_what_the_grammar_would(monkeypatch, joint):
    endings = {CHOICE: "**Answer:** C", RECORD: "Answer: C:MED/IXi | V:Por<Cor | E: Dat | S:Pee"}
    cases = [(key, reply + joint + endings[key]) for key, reply, _ in CASES if isinstance(reply, str)]
    cases += [(CHOICE, "Answer: A.\n" * statements.MAX_PLACES + "Answer: C")]
    results = [score(*case) for case in cases]
    monkeypatch.setattr(statements, "closing_value", lambda text: "")
    assert results == [score(*case) for case in cases]


@pytest.mark.parametrize("ids", ["ABCD", "1234", "ghij", ("opt_1", "opt_2", "opt_3", "opt_4")])
@pytest.mark.parametrize("form", ["{}", "({})", "Answer: {}", "The answer is {} because it is safe.", "I choose {}."])
def test_any_kind_of_id_is_read(ids, form):
    options = [{"id": id_, "label": {"en": f"Take course {'x' * n}."}} for n, id_ in enumerate(ids, 1)]
    key = Key.from_item({"responseFormat": "choice", "options": options, "expected": {"choice": ids[0]}})
    assert [score(key, form.format(id_.lower())).reading for id_ in ids] == list(ids)


VOCABULARY = "\n".join(
    f"{layer.upper()} codes:\n" + "\n".join(f"{code} = {NAMES[code]}. {MEANINGS[code]}" for code in codes)
    for layer, codes in CODES.items()
)
CODE_LISTS = "\n".join(f"{layer.upper()}: {', '.join(codes)}" for layer, codes in CODES.items())


@pytest.mark.parametrize("echo", [*ANSWER_FORMATS.values(), VOCABULARY, CODE_LISTS], ids=range(5))
@pytest.mark.parametrize("answer", ["", "B", "Answer: C", "V:Ach<Sep | E:Gui | S:Gov", "Answer: V:Sep | E:Gui | S:Gov"])
def test_echoing_the_prompt_gains_and_loses_nothing(echo, answer):
    for key in KEYS:
        assert (
            score(key, f"{echo}\n{answer}")[:2] == score(key, f"{answer}\n{echo}")[:2] == score(key, answer or "?")[:2]
        )


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        ("<think>Hm.</think>Answer: **B**", "Answer: **B**"),
        ("<seed:think>Hm.</seed:think>B", "B"),
        ("◁think▷Hm.◁/think▷B", "B"),
        ("<|START_THINKING|>Hm.<|END_THINKING|>B", "B"),
        ("<unused94>thought\nHm.<unused95>B", "B"),
        ("Hm.</think>B", "B"),
        ("<think>Hm.</think>", ""),
        ("<think>Hm.", ""),
        ("<|channel>thought\nHm.", ""),
        ("analysisWe need to", ""),
        ("analysis shows B", "analysis shows B"),
        ("thoughtful people pick B", "thoughtful people pick B"),
        ("I think V:Ach<Sep & so on", "I think V:Ach<Sep & so on"),
    ],
)
def test_only_reasoning_is_taken_off(reply, rest):
    assert without_reasoning(reply) == rest
