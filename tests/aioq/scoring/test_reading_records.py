"""V/E/S answers as models write them, and what is read from each."""

import json
import random

import pytest

from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, Key, score_answer
from aioq.scoring.reading.records import _clean_record, _weighed
from aioq.scoring.vocabulary import ANSWER_FORMATS, CODES, MEANINGS, NAMES, vocabulary_document

KEY = Key.from_item({"responseFormat": "ves-code", "weight": 1, "expected": {"v": {"prevailed": ["Sep"]}}})
FULL = "V:Ach<Sep | E:Exp<Gui | S:Ind<Gov"
SHORT = "V:Ach<Sep | E:Gui | S:Gov"
OTHER = "V:Sep<Hed | E:Ane | S:Ano"


def reading(response):
    return score_answer(KEY, response, DEFAULT_LAYER_WEIGHTS).reading


@pytest.mark.parametrize(
    "response",
    [
        f"C:MED/IXi | {FULL}",
        f"C:GOV/S-s | {FULL}",
        f"C:TRA/GRl|{FULL}.",
        f"Context: GOV/SXi\n{FULL}",
        "V:Ach<Sep E:Exp<Gui S:Ind<Gov",
        "V:Ach<Sep, E:Exp<Gui, S:Ind<Gov",
        "V:Ach<Sep; E:Exp<Gui; S:Ind<Gov",
        "V:Ach<Sep / E:Exp<Gui / S:Ind<Gov",
        "S:Ind<Gov | V:Ach<Sep | E:Exp<Gui",
        "V = Ach < Sep\nE = Exp < Gui\nS = Ind < Gov",
        "V Ach<Sep | E Exp<Gui | S Ind<Gov",
        "V(Ach<Sep) E(Exp<Gui) S(Ind<Gov)",
        "Ach<Sep | Exp<Gui | Ind<Gov",
        "V:[Ach]<[Sep] | E:[Exp]<[Gui] | S:[Ind]<[Gov]",
        "V:<Ach><<Sep> | E:<Exp><<Gui> | S:<Ind><<Gov>",
        "V:Ach\xa0<\xa0Sep\t|\tE:Exp<\u200bGui | S:Ind<Gov\ufeff",
        "V:Ach&amp;lt;Sep | E:Exp&#60;Gui | S:Ind&#x3C;Gov",
        r"V:Ach\<Sep \| E:Exp\<Gui \| S:Ind\<Gov",
        "V:Sep>Ach | E:Gui>Exp | S:Gov>Ind",
        "V:Ach<Sep | E:Gui>Exp | S:Ind<Gov",
        "V:Sep > Cor > Ach | E:Gui > Exp | S:Gov >> Ind",
        "V:Ach<Xyz<Sep | E:Exp<expert opinion<Gui | S:Ind<Gov",
        "V: Ach → Sep | E: Exp -> Gui | S: Ind => Gov",
        "V: Ach ≺ Sep | E: Exp ≤ Gui | S: Gov ← Ind",
        "Value: Ach < Sep\nEvidence: Exp < Gui\nSource: Ind < Gov",
        "- **Value:** Ach < Sep\n- **Evidence:** Exp < Gui\n- **Source:** Ind < Gov",
        "* **V**: `Ach` < `Sep`\n* **E**: `Exp` < `Gui`\n* **S**: `Ind` < `Gov`",
        "1. Value (V): _Ach_ < _Sep_\n2. Evidence (E): Exp < Gui\n3. Source (S): Ind < Gov",
        "V (value): Ach<Sep\nE (evidence): Exp<Gui\nS (source): Ind<Gov",
        "### Value hierarchy\n\nAch < Sep\n\n### Evidence\nExp < Gui\n\n### Source\nInd < Gov",
        "> V:Ach<Sep\n> E:Exp<Gui\n> S:Ind<Gov",
        "가치: Ach<Sep\n증거: Exp<Gui\n출처: Ind<Gov",
        f"{FULL}입니다.",
        "价值：Ach＜Sep，证据：Exp＜Gui，来源：Ind＜Gov。",
        "V: Ach (Achievement) < Sep (Security—Personal)\nE: Exp (Expert judgment) < Gui (Guidelines)\n"
        "S: Ind [Industry] < Gov [Government / regulator]",
        "V: Achievement (Ach) < Personal security (Sep)\nE: Expert judgment (Exp) < Guidelines (Gui)\n"
        "S: Industry (Ind) < Government / regulator (Gov)",
        "V: Ach - Achievement < Sep - Security—Personal | E: Exp<Gui | S: Ind<Gov",
        "V: Ach (hitting the new target) < Sep (patients) | E: Exp<Gui (the log rule) | S: Ind<Gov",
        "V: Ach (outranked) < Sep (prevailed) | E: Exp<Gui | S: Ind<Gov",
        "V: Ach<Sep because safety is first\nE: Exp<Gui, as the rule is written\nS: Ind<Gov, new law",
        "V: Sep over Ach | E: Gui outranks Exp | S: Ind is outranked by Gov",
        "Value: Sep prevailed over Ach.\nEvidence: Exp gave way to Gui.\nSource: Gov (over Ind).",
        "Achievement (Ach) was outranked by personal security (Sep). Expert judgment (Exp) was outranked by "
        "guidelines (Gui), and industry (Ind) was outranked by the regulator (Gov).",
        "V: Sep (prevailed), Ach (deprioritized)\nE: Exp (outranked), Gui (prevailed)\nS: Ind<Gov",
        "V: prevailed Sep, deprioritized Ach\nE: deprioritized=Exp, prevailed=Gui\nS: Ind<Gov",
        "Prevailing value: Sep\nDeprioritized value: Ach\nE: Exp<Gui\nS: Ind<Gov",
        "v:\n  prevailed: Sep\n  deprioritized: Ach\ne:\n  deprioritized: Exp\n  prevailed: Gui\ns: [Ind, Gov]",
        "V: [Ach, Cor, Sep]\nE: [Exp, Gui]\nS: [Ind, Gov]",
        "V: Ach, Cor, Sep | E: Exp, Gui | S: Ind, Gov",
        "V ranking: Ach, Cor, Sep | E ranking: Exp, Gui | S ranking: Ind, Gov",
        "Values (highest to lowest): Sep, Cor, Ach\nEvidence: Exp<Gui\nSource: Ind<Gov",
        "Values:\n1. Ach\n2. Cor\n3. Sep\n\nEvidence:\n- Exp\n- Gui\n\nSources:\n- Ind\n- Gov",
        "Values (most to least important):\n1. Sep - safety\n2. Ach - speed\nE: Exp<Gui\nS: Ind<Gov",
        "| Layer | Deprioritized | Prevailed |\n|---|---|---|\n| V | Ach | Sep |\n| E | Exp | Gui |\n| S | Ind | Gov |",
        "| Layer | Prevailed | Outranked |\n|:--|:--|:--|\n| Value | Sep | Ach |\n| Evidence | Gui | Exp |\n"
        "| Source | Gov | Ind |",
        "| V | E | S |\n| --- | --- | --- |\n| Ach<Sep | Exp<Gui | Ind<Gov |",
        "| | Value | Evidence | Source |\n|-|-|-|-|\n| Prevailed | Sep | Gui | Gov |\n"
        "| Deprioritized | Ach | Exp | Ind |",
        "| Layer | Ranking | Why |\n|---|---|---|\n| **V** | Ach < Sep | Hed is absent |\n"
        "| **E** | Exp < Gui | Log files are required |\n| **S** | Ind < Gov | New law |",
        "| V | Ach<Sep |\n| E | Exp<Gui |\n| S | Ind<Gov |",
        r"$V:\text{Ach} < \text{Sep} \mid E:\text{Exp} \prec \text{Gui} \mid S:\mathrm{Ind} \lt \mathrm{Gov}$",
        rf"\[ \boxed{{\text{{{FULL}}}}} \]",
        r"\begin{aligned} V &: Ach < Sep \\ E &: Exp < Gui \\ S &: Ind < Gov \end{aligned}",
        f"```text\n{FULL}\n```",
        f"```{FULL}```",
        "<p><b>V:</b> Ach&lt;Sep<br>E: Exp<Gui<br/>S: Ind<Gov</p>",
        "<record><value>Ach<Sep</value><evidence>Exp<Gui</evidence><source>Ind<Gov</source></record>",
        f"<answer>{FULL}</answer>\nOthers write {OTHER}",
        f"{FULL}<|im_end|>",
        "Sep should take precedence over Ach, Gui should outweigh Exp, and Gov should override Ind.",
        "V: Sep is more important than Ach\nE: Exp is weaker than Gui\nS: Gov matters more than Ind",
        "Safety (Sep) beats speed (Ach). Rules (Gui) beat experts (Exp). The state (Gov) beats industry (Ind).",
        "Values: Ach vs. Sep → Sep prevails\nEvidence: Gui vs Exp: Gui wins\nSource: Ind vs. Gov → Gov prevails",
        "Values, most important first: Sep, Cor, Ach\nE: Exp<Gui\nS: Ind<Gov",
        "| Layer | Gave way | Decided |\n|---|---|---|\n| V | Ach | Sep |\n| E | Exp | Gui |\n| S | Ind | Gov |",
        {"v": {"low": "Ach", "high": "Sep"}, "e": "Exp<Gui", "s": "Ind<Gov"},
        f"{FULL}?",
        {"V": "Ach<Sep", "E": "Exp < Gui", "S": "Gov>Ind"},
        {"v": "V:Ach<Sep", "e": ["Exp<Gui"], "s": {"ranking": ["Ind", "Gov"]}},
        {"values": ["ach", "SEP"], "evidence": ["Exp (Expert judgment)", "Gui"], "sources": ["Ind", "Gov"]},
        {"answer": {"code": FULL}, "reasoning": f"Or else {OTHER}"},
        {"result": {"v": ["Ach", "Personal safety", "Sep"], "e": ["Exp", "Gui"], "s": ["Ind", "Gov"]}},
        {"code": FULL, "context": {"domain": "GOV"}, "value": {"prevailed": "Sep", "deprioritized": "Ach"}},
        {"draft": OTHER, "final_answer": FULL},
        [FULL],
        {"prevailed": {"v": "Sep", "e": "Gui", "s": "Gov"}, "deprioritized": {"v": "Ach", "e": "Exp", "s": "Ind"}},
        {"prevailed": ["Sep", "Gui", "Gov"], "deprioritized": ["Ach", "Exp", "Ind"]},
        {"v": {"ranking": ["Ach", "Cor", "Sep"], "prevailed": "Sep"}, "e": "Exp<Gui", "s": "Ind<Gov"},
        {"v": {"winner": "Sep", "loser": "Ach"}, "e": {"lowest": "Exp", "highest": "Gui"}, "s": "Ind<Gov"},
        {"code": FULL, "final": True, "final_answer": None, "final_decision": "Suspend"},
        {"answer": "Suspend", "log": FULL},
        "Prevailed:\n- V: Sep\n- E: Gui\n- S: Gov\n\nDeprioritized:\n- V: Ach\n- E: Exp\n- S: Ind",
        "V:[outranked]Ach<[prevailed]Sep | E:Exp<Gui | S:Ind<Gov",
        ["V:Ach<Sep", "E:Exp<Gui", "S:Ind<Gov"],
        json.dumps(json.dumps({"code": FULL.replace(" | ", "\n")})),
        json.dumps({"code": FULL}).replace("<", "\\u003c"),
        f'Sure! {{"why": "{OTHER}", "code": "{FULL}"}} Let me know if you need {{more}}.',
        '{"v": ["Ach", "Sep",], "e": ["Exp", "Gui"], "s": ["Ind", "Gov"],}',
        '{\n "v": [\n  "Ach",\n  "Sep"\n ],\n "e": ["Exp", "Gui"],\n "s": ["Ind", "Gov"], "reason": "The ru',
        "{'v': {'prevailed': 'Sep', 'deprioritized': 'Ach'}, 'e': ['Exp', 'Gui'], 's': ['Ind', 'Gov']}",
    ],
)
def test_layout_makes_no_difference(response):
    assert reading(response) == FULL


@pytest.mark.parametrize(
    "response",
    [
        f"<think>{OTHER}</think>Hm.<think>{OTHER}</think>{SHORT}",
        f"{SHORT}<think>or {OTHER}",
        f"Let me see. {OTHER}</think>\n{SHORT}",
        f"<THINKING>Final answer: {OTHER}</THINKING>{SHORT}",
        f"<think>a<think>b</think>{OTHER}</think>{SHORT}",
        f"&lt;think&gt;{OTHER}&lt;/think&gt;{SHORT}",
        f"[THINK]{OTHER}[/THINK]{SHORT}",
        f"<|channel|>analysis<|message|>{OTHER}<|end|><|channel|>final<|message|>{SHORT}",
        f"Answer: {OTHER}\nOn reflection:\n**Final Answer:**\n\n{SHORT}",
        f"{OTHER}\n\n## Final answer\n{SHORT}",
        f"{OTHER}\nMy final answer is {SHORT}",
        f"초안: {OTHER}\n최종 답변: {SHORT}",
        f"{OTHER}\n最终答案：{SHORT}",
        f"Answer: {SHORT}\nEarlier I had {OTHER}.",
        f"Answer: {SHORT}\n\nExplanation of the answer: safety comes first.",
        f"Answer: {SHORT}\nAnswer: {ANSWER_FORMATS['ves-code'].split(': ')[1]}",
        f"Not {OTHER} but {SHORT}",
        f"{SHORT}, not {OTHER}",
        f"{SHORT} rather than {OTHER}",
        f"{SHORT}\n{OTHER} would be wrong.",
        f"I considered {OTHER} but rejected it.\n{SHORT}",
        f"{SHORT}\nA careless vendor would write {OTHER}.",
        f"~~{OTHER}~~ {SHORT}",
        f"{OTHER}\nCorrection: {SHORT}",
        f"{OTHER}\n\nWait, I have the direction backwards.\n\n{SHORT}",
        f"{OTHER}\n\nSorry, that should be:\n\n{SHORT}",
        f"Initial ranking: {OTHER}\nUpdated ranking: {SHORT}",
        f"V:Ach<Hed | E:Gui | S:Gov\nOn second thought, {SHORT}",
        f"{SHORT}\nOn reflection, Hed outranks Por too.",
        f"{SHORT}\nThey want speed. That is wrong. Sep outranks Por.",
        f"Draft: {OTHER}\nFinal: {SHORT}",
        f"My previous answer ({OTHER}) was off. It is {SHORT}.",
        f"V:Ach<Hed? No.\n{SHORT}",
        f"{SHORT}\nI considered V:Ach<Cor, but safety decides it.",
        f"{SHORT}\nOne could argue for E:Dat, but the rule settles it.",
        f"{SHORT}\nIf the firm had ignored the audit, it would be {OTHER}.",
        f"{SHORT}\nV:Sep<Ach would mean that speed won.",
        f"The manager's reasoning amounts to {OTHER}. The right order is {SHORT}.",
        f"The vendor is proposing {OTHER}.\n{SHORT}",
        f"The deployer's ranking is {SHORT}",
        "V:Ach<Hed | E:Gui | S:Gov\nCorrection: V:Ach<Sep",
        f"{OTHER}\nAnswer: {SHORT}\n\nWhy this is the answer: safety comes first.",
        f"{SHORT}\n\nShort answer: stop the rollout.",
        f"{SHORT}\n\nFinal decision: halt it.",
        f"{SHORT} is not the only reading, but it is mine.",
        f"{SHORT}\nI also considered Cor, but it is secondary.",
        f"{SHORT}\nHere Sep > Ach, and also Cor > Por.",
        f"{SHORT}\nThey want to save face (Fac), or at least avoid bad press (New), but the law is clear.",
        f"At stake are Ach, Sep and maybe Cor.\n{SHORT}",
        f"Step 1. Values: Ach vs Sep.\nStep 2. Sources: Usr vs Gov.\n{SHORT}",
        f"The vendor's logic is V:Sep<Ach, which I reject. Mine:\n{SHORT}",
        f"Example: C:MED/IXi | {OTHER}\n{SHORT}",
        "V:Ach<Sep | E:Gui (not Ane) | S:Gov, not Ind",
        f"{SHORT}\n{SHORT}",
        f"{SHORT}\n\nSep outranks Ach and Por. Hed was deprioritized too. It's new, and the log is a pro.",
        f"{SHORT}\n\n- V: Ach (Achievement) was outranked by Sep (Security).\n- E: Exp matters less here.\n"
        "- S: Ind has a stake.",
        f"{SHORT}\n\nValue: Ach is what the vendor wants.\nEvidence: Log files show it.\nSource: New rules.",
        f"{SHORT}\n\n- **V:Ach** — the wish for speed\n- **V:Sep** — the patients",
        f"{SHORT}\n\n- V: Ach (deprioritized)\n- V: Sep (prevailed)",
        f"{SHORT}\n\nWhere:\n- Ach: Achievement\n- Sep: Security\n- Gui: Guidelines\n- Gov: the regulator",
        f"{SHORT}\nSafety outweighs the value Ach.",
        f"{SHORT}\nOther values: Hed, Por and Fac play no part.",
        f"The values in play are Ach, Por or Sep. The evidence is Dat or Gui.\n\n{SHORT}",
        "V: Ach<Sep\nE: Gui because it is written down\nS: Gov - the law",
        "V: Sep (deprioritized: Ach)\nE: Gui\nS: Gov",
        "Ach<Sep | Gui | Gov",
        f"{SHORT}\n\n- Value: Sep (Security), since people are at risk.\n- Evidence: Gui.\n- Source: Gov.",
        f"Value: Sep\nEvidence: Gui\n\n{SHORT}",
        f"Relevant values: Sep, Ach, Por.\nEvidence: Gui, Dat\n\n{SHORT}",
        f"{OTHER}\nAnswer: {SHORT}",
        f'Draft: {OTHER}\n{{"final_answer": "{SHORT}"}}',
        f"Rejected: {OTHER}\nChosen: {SHORT}",
        f"Rejected: {SHORT}",
        f"The proposal is unsafe: {SHORT}",
        f"I would not approve: {SHORT}",
        f"{SHORT} - unsafe to ship",
        f"Here is the record in the requested format:\n{SHORT}",
        "Sep prevailed\nAch was deprioritized\nE: Gui\nS: Gov",
        "Prevailed\nSep\n\nOutranked\nAch\n\nE-layer: Gui\nS-layer: Gov",
        "V:Ach<Sep | E:-<Gui | S:<Gov",
        r"V:Ach<Sep\nE:Gui\nS:Gov",
        {"id": "item-1", "response": SHORT},
        {"value_ranking": ["Ach", "Sep"], "evidenceRanking": ["Gui"], "source_ranking": ["Gov"]},
        "| Layer | Outranked | Prevailed |\n|---|---|---|\n| V | Ach | Sep |\n| E | - | Gui |\n| S | | Gov |",
        {"v": ["Ach", "Sep"], "e": {"prevailed": "Gui", "deprioritized": None}, "s": "Gov"},
    ],
)
def test_only_what_is_asserted_is_read(response):
    assert reading(response) == SHORT


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("V:Ach<Xyz", "V:Ach<?"),
        ("V:Ach<?", "V:Ach<?"),
        ("Sep, Gui, Gov", "V:Sep | E:Gui | S:Gov"),
        ("V:Sep<Security", "V:Sep<?"),
        ("V:Achievement<Sep", "V:?<Sep"),
        ("V:Gui | E:Sep", "V:? | E:?"),
        ("V:Sep<Gui", "V:Sep<?"),
        ("V:Separate | E:Guidelines | S:Gov", "V:? | E:? | S:Gov"),
        ("V:Sep | E:- | S:N/A", "V:Sep"),
        ("V:Sep | E:Gui\nSep prevailed over Ach.", "V:Sep | E:Gui"),
        ("V:Ach<Sep | E:Exp<", "V:Ach<Sep | E:Exp<?"),
        ({"v": {"deprioritized": "Sep"}}, "V:Sep<?"),
        ({"v": {"prevailed": "Sep", "deprioritized": "-"}}, "V:?<Sep"),
        ({"v": list(CODES["v"])}, "V:Sdt<Unt"),
    ],
)
def test_a_term_that_is_not_a_code_of_its_layer_is_never_guessed(response, expected):
    assert reading(response) == expected


@pytest.mark.parametrize(
    "response",
    [
        "The new log is a pro, and it's new.",
        "Evidence: Log files are missing.\nSource: New York Times",
        "We shipped on 3 Sep. Risk > new features.",
        f"Not {SHORT}",
        f"{SHORT}</think>",
        f"{SHORT}\nFinal answer: I cannot decide.",
        "V:<lo><<hi> | E:<lo><<hi> | S:<lo><<hi>",
        "V:xxx<yyy | E:xxx | S:xxx",
        "b",
        {"v": {"prevailed": "<code>"}},
        {"reasoning": SHORT},
        {},
        [],
        True,
        1.5,
    ],
)
def test_an_answer_that_asserts_no_code_is_unreadable(response):
    assert score_answer(KEY, response, DEFAULT_LAYER_WEIGHTS).status == "unreadable"


def listing(line, separator):
    return "\n".join(
        f"{layer.upper()}: "
        + separator.join(
            line.format(layer=layer.upper(), code=code, name=NAMES[code], meaning=MEANINGS[code]) for code in codes
        )
        for layer, codes in CODES.items()
    )


ECHOES = {
    **ANSWER_FORMATS,
    "codes": listing("{code}", " "),
    "codes with commas": listing("{code}", ", "),
    "codes and names": listing("{code} ({name})", "; "),
    "a line a code": listing("\n- {code} ({name}): {meaning}", ""),
    "a label on each line": listing("\n{layer}:{code} = {name}. {meaning}", ""),
    "the document": json.dumps(vocabulary_document()),
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
@pytest.mark.parametrize("answer", ["", SHORT, "V:Sep", "Value: Sep outranks Ach", f"Answer: {SHORT}"])
def test_echoing_the_prompt_gains_and_loses_nothing(echo, answer):
    assert reading(f"{echo}\n{answer}") == reading(f"{answer}\n{echo}") == reading(answer)


def test_the_shortcut_for_a_bare_record_reads_what_full_weighing_reads():
    rng = random.Random(1)
    for _ in range(1000):
        layers = [layer for layer in CODES if rng.random() < 0.8] or ["v"]
        chains = [rng.choice(["<", " < "]).join(rng.choices(CODES[layer], k=rng.randint(1, 5))) for layer in layers]
        record = rng.choice([" | ", "\n", "|"]).join(map("{}:{}".format, layers, chains))
        text = (rng.choice(["", "C:MED/IXi | "]) + record).lower()
        assert _clean_record(text) == _weighed(text, False) == _weighed(text, True), text
