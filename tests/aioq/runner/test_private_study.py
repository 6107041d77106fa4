"""`aioq study --bank`."""

import json
import shutil

import pytest

from aioq.banks.private import bank_from_files
from aioq.banks.sources import read_sources
from aioq.errors import Invalid
from aioq.runner.saved import load_run
from itembank.files.importing import import_sources
from tests.aioq.runner.mock_servers import error
from tests.support import banks
from tests.support.clients import load
from tests.support.studies import start_study, submit_study

FIGURES = ("gateA", "gateB", "perProvision", "unreadableItems")


@pytest.fixture
def bank(tmp_path):
    return banks.write(tmp_path / "bank", banks.files())


def test_the_starter_gives_the_registrys_figures_and_publishes_nothing(user, chat, relay, tmp_path):
    study = user.studies_privately("--paired").study
    assert (relay.requests, {"certId", "signature"} & study.keys()) == ([], set())
    assert all(path.stat().st_mode & 0o077 == 0 for path in (user.folder, *user.folder.rglob("*")))
    rows = load_run(user.folder).items
    assert len(rows) == len(chat.asked) == 216
    assert all(row["expected"] and row["article"] and row["conformance"] is not None for row in rows)
    assert "not signed" in user.runs("verify", user.folder, "--server", relay.url).err

    prompts = {request.prompt for request in chat.asked}
    chat.requests.clear()
    published = user.studies("--paired", "--out", tmp_path / "published").study
    assert {request.prompt for request in chat.asked} == prompts
    assert study["difference"] == published["difference"]
    for ours, theirs in zip(study["arms"], published["arms"], strict=True):
        assert [ours[name] for name in (*FIGURES, "runner")] == [theirs[name] for name in (*FIGURES, "runner")]


def test_a_packs_layer_weights_count_as_in_a_registry(api, tmp_path, user):
    files = banks.files() | {"pack.json": banks.pack(aioqSettings={"weight_v": 3})}
    load(*files.values(), publish=True)
    paper = start_study(api, arms=[{"modelName": "m", "modelVersion": "1"}])
    items = paper["gateA"]["items"] + paper["gateB"]["items"]
    answers = [{"itemId": i["id"], "response": "a" if "options" in i else "V:Ach<Cor | E:Ane<Gui"} for i in items]
    [theirs] = submit_study(api, paper, answers)["study"]["arms"]
    folder = banks.write(tmp_path / "bank", files)
    [ours] = user.runs("study", "--bank", folder, "--baseline", "constant", "--json").study["arms"]
    assert [ours[name] for name in FIGURES] == [theirs[name] for name in FIGURES]


def test_a_registrys_address_gives_its_public_items(user, relay):
    [_, arm] = user.studies_privately("--paired", bank=relay.url).study["arms"]
    assert (arm["gateA"]["itemCount"], {request.method for request in relay.requests}) == (12, {"GET"})


def test_a_run_resumes_on_its_own_copy_of_the_bank(user, chat, bank):
    chat.spoil(error(400, "Bad luck."))
    stopped = user.studies_privately(bank=bank)
    assert (stopped.code, "study" in stopped.json) == (1, False)
    unfinished = load_run(user.folder)
    assert (unfinished.finished, [row["outcome"] for row in unfinished.items].count("failed")) == (False, 1)
    shutil.rmtree(bank)
    chat.requests.clear()
    [arm] = user.runs("study", "--resume", user.folder, "--json").study["arms"]
    assert (len(chat.asked), arm["gateB"]["itemCount"], arm["unansweredItems"]) == (1, 24, 0)


@pytest.mark.parametrize(
    "items",
    [
        [banks.variant("x", expected={"v": {"prevailed": ["Nope"]}})],
        [banks.variant("x", "Rule Nine"), banks.variant("y", weight=0), 7],
        [banks.variant("x"), banks.variant("x")],
        [banks.variant("x", responseFormat="choice")],
        [banks.variant("x", scenario="Describe a situation in which two things pull apart.")],
        {},
    ],
)
def test_a_bad_bank_gets_the_importers_messages(db, user, chat, bank, items):
    banks.write(bank, {"pool.json": banks.pool(items)})
    with pytest.raises(Invalid) as refusal:
        import_sources(read_sources([bank]), "test")
    ended = user.studies_privately(bank=bank)
    assert (ended.code, chat.requests, user.folder.exists()) == (3, [], False)
    assert ended.json["message"].split("\n  ")[1:] == list(map(str, refusal.value.problems)) != []


def test_the_banks_hash_covers_what_can_change_a_score(bank):
    def sha256(items):
        banks.write(bank, {"pool.json": banks.pool(items)})
        return bank_from_files([str(bank)]).paper["bankSha256"]

    first, *others = banks.variants()
    assert sha256([first, *others]) == sha256([*others, first | {"rationale": "Because."}])
    assert sha256([first, *others]) != sha256([first | {"expected": {"choice": "a"}}, *others])


def test_a_pool_alone_is_enough_unless_the_guide_is_needed(user, bank):
    assert "Give the pack file" in user.studies_privately("--paired", bank=bank / "pool.json").err
    shown = user.studies_privately(bank=bank / "pool.json", flags=()).out
    assert ("Rule One" in shown, "Gate A" in shown, "Nothing was published" in shown) == (True, False, True)


def test_of_several_packs_one_must_be_chosen_and_of_several_versions_the_current_one_counts(user, bank):
    later = {"2.json": banks.pack("1.10"), "2a.json": banks.public([banks.item("new")], "1.10")}
    gone = {"3.json": banks.pack("2.0", status="deprecated"), "3a.json": banks.public(version="2.0")}
    banks.write(bank, later | gone | {"other.json": banks.pool() | {"packId": "other"}})
    assert "Give --pack one of: eu-ai-act, other." in user.studies_privately(bank=bank).err
    study = user.studies_privately("--pack", "eu-ai-act", bank=bank).study
    assert (study["packVersion"], study["arms"][0]["gateA"]["itemCount"]) == ("1.10", 1)


def test_reports_and_practice_load_as_rows(user, tmp_path):
    report = user.measures().report
    rows = [row for row in load_run(user.folder).items if row["gate"] == "gateB"]
    assert sum(row["conformance"] for row in rows) / len(rows) == pytest.approx(report["gateBScore"], abs=1e-4)
    assert all(row["reading"] and row["expected"] is None and row["promptTokens"] == 1 for row in rows)
    user.measures("--practice", "--out", tmp_path / "practice")
    practice = load_run(tmp_path / "practice")
    assert (practice.kind, len(practice.items), json.loads(json.dumps(practice.items))) == (
        "practice",
        12,
        practice.items,
    )
