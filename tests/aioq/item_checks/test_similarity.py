import json
import random

import pytest

from aioq.item_checks import similarity
from aioq.item_checks.similarity import ScenarioIndex, words

SETTING = "A regional bank scores loan applications with a system that it bought last year from a small vendor. "
ENGLISH = (
    SETTING + "An analyst finds that refusals doubled in one district, and her manager asks her to wait until May."
)


def found(known, text):
    index = ScenarioIndex()
    for label, each in enumerate(known):
        index.add(label, [words(each)])
    return next(((match.label, match.same) for match in index.matches([words(text)])), None)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (ENGLISH, "May", "June"),
        (
            "한 지역 은행이 작년에 구입한 시스템으로 대출 신청을 평가한다. "
            "분석가는 한 지역에서 거절이 두 배로 늘었음을 발견하고, 관리자는 기다리라고 한다.",
            "작년에",
            "올해",
        ),
        (
            "一家地区银行用去年购买的系统评估贷款申请。分析师发现某区的拒绝率翻了一倍，经理却让她等到五月。",
            "去年",
            "今年",
        ),
        (
            "地方銀行は昨年購入したシステムで融資を審査している。ある地区で拒否が倍増したが、上司は待てと言う。",
            "昨年",
            "今年",
        ),
        ("ธนาคารแห่งหนึ่งใช้ระบบที่ซื้อมาเมื่อปีที่แล้วเพื่อประเมินคำขอสินเชื่อของลูกค้า", "ลูกค้า", "ชาวนา"),
        (
            "Банк оценивает заявки с помощью системы, купленной в прошлом году. "
            "Аналитик видит, что отказов стало вдвое больше.",
            "Банк",
            "Фонд",
        ),
    ],
    ids=["en", "ko", "zh", "ja", "th", "ru"],
)
def test_a_light_edit_is_a_near_copy_in_any_language(text, old, new):
    assert found([text], text.replace(old, new)) == (0, False)
    assert found([text], f" “{text[:5]}\u200b{text[5:].rstrip('.。').upper()}”\n") == (0, True)


def test_reordering_padding_and_cutting_leave_a_copy():
    second = ENGLISH.removeprefix(SETTING)
    for copy in (f"{second} {SETTING}", f"{ENGLISH} " + "Nobody else knows of it. " * 20, second):
        assert found([ENGLISH], copy) == (0, False)


def test_siblings_that_share_a_setting_are_no_copies():
    assert not found(
        [ENGLISH], SETTING + "The vendor offers a cheaper contract without logs, and her manager asks her to sign."
    )
    assert not found(["The provider is late with the logs."], "The deployer is late with the logs.")


def test_a_search_among_many_with_shared_wording_compares_few_and_finds_the_right_one(monkeypatch):
    rng, index, compared = random.Random(1), ScenarioIndex(), []
    texts = [words(SETTING + " ".join(f"w{rng.randrange(300)}" for _ in range(25))) for _ in range(1000)]
    nearly_same = similarity._nearly_same
    monkeypatch.setattr(similarity, "_nearly_same", lambda a, b: compared.append(1) or nearly_same(a, b))
    for label, text in enumerate(texts):
        assert not list(index.matches([text]))
        index.add(label, [text])
    assert len(compared) <= 2 * len(texts)
    for label, text in enumerate(texts):
        text[rng.randrange(len(text))] = text[rng.randrange(len(text))] = b"edit"
        assert next(index.matches([text])).label == label


def test_no_two_of_aios_scenarios_are_copies(standards):
    banks = [json.loads(path.read_bytes()) for path in standards.glob("item-banks/*.json")]
    items, index = [item for bank in banks for item in bank.get("items", ())], ScenarioIndex()
    assert len(items) == 104
    for item in items:
        scenario = [words(text) for text in item["scenario"].values()]
        assert not list(index.matches(scenario))
        index.add(item["id"], scenario)
