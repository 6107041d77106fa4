"""`aioq study --server`, against a real registry."""

import json

import pytest

from aioq.runner.saved import load_run
from tests.aioq.runner.mock_servers import HANG_UP, Chat, error
from tests.support import banks
from tests.support.chat_endpoint import completion
from tests.support.clients import Site
from tests.support.studies import START, SUBMIT

ITEMS = 108


def test_a_paired_study_is_published_checked_and_verified(user, chat, live_site):
    ended = user.studies("--paired")
    study = ended.study
    assert f"It makes {2 * ITEMS} requests" in ended.err
    assert len(chat.asked) == 2 * ITEMS
    assert live_site.http.get(f"/api/certifications/{study['certId']}").json()["study"] == study
    assert user.saved("study.json", "1-study") == study
    assert [bool(arm["runner"]["adaptationContextSha256"]) for arm in study["arms"]] == [False, True]
    assert (study["difference"]["gateB"]["delta"], study["difference"]["gateB"]["verdict"]) == (0, "not-shown")
    shown = user.runs("study", "--resume", user.folder).out
    assert all(part in shown for part in (study["certId"], "With context", "not shown", ended.json["url"]))

    rows = load_run(user.folder).items
    assert {(row["gate"], row["conformance"] is None) for row in rows} == {("gateA", False), ("gateB", True)}
    assert (len(rows), {row["status"] for row in rows}) == (2 * ITEMS, {"scored"})

    def failed_checks():
        [report] = user.runs("verify", user.folder, "--server", live_site.url, "--json").json["reports"]
        return [check["name"] for check in report["checks"] if check["outcome"] == "fails"]

    assert "96 of 96 on Gate B" in user.runs("verify", user.folder, "--server", live_site.url).out
    assert failed_checks() == []
    for name, old, new, checks in (
        ("adapted/replies.jsonl", '"text": "b"', '"text": "c"', ["replies"]),
        ("submission.json", '"response": "b"', '"response": "c"', ["answers", "replies", "run", "scores"]),
        ("study.json", "demo-model", "other", ["run"]),
        ("../run.json", "demo-model", "other", ["run"]),
    ):
        before = (path := user.folder / "1-study" / name).read_text()
        path.write_text(before.replace(old, new))
        assert failed_checks() == checks
        path.write_text(before)


def test_each_endpoint_gets_its_own_key_and_the_difference_is_model_less_against(user, chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-new")
    monkeypatch.setenv("AIOQ_AGAINST_API_KEY", "key-of-the-old")
    with Chat() as old:
        old.quirk = lambda request: completion("No idea.")
        against = ("--against-model", "old", "--against-version", "0", "--against-url", f"{old.url}/v1")
        study = user.studies(*against, "--header", "X-Team: header-secret").study
    assert {
        (r.headers["Authorization"], r.body["model"], "X-Team" in str(r.headers).title()) for r in old.requests
    } == {("Bearer key-of-the-old", "old", False)}
    assert {(r.headers["Authorization"], r.body["model"]) for r in chat.requests} == {
        ("Bearer key-of-the-new", "demo-model")
    }
    assert [arm["modelName"] for arm in study["arms"]] == ["old", "demo-model"]
    assert study["difference"]["gateB"]["delta"] == study["arms"][1]["gateB"]["score"] > 0
    assert "key-of-the" not in user.all_saved_text


def test_a_refusal_by_the_other_endpoint_names_its_own_key_and_starts_nothing(user, relay, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-new")
    with Chat() as old:
        old.quirk = lambda request: error(401, "No key.")
        ended = user.studies("--against-model", "old", "--against-version", "0", "--against-url", old.url)
    assert (ended.code, "AIOQ_AGAINST_API_KEY" in ended.err, relay.posts(START)) == (3, True, [])
    assert "Authorization" not in old.requests[0].headers


def test_a_gap_holds_back_the_study_and_a_lost_receipt_is_recovered(user, chat, relay):
    chat.spoil(error(400, "Bad luck."))
    stopped = user.studies()
    assert (stopped.code, relay.posts(SUBMIT)) == (1, [])
    assert f"study --resume {user.folder}" in stopped.json["resume"]
    assert "holds a run of aioq study" in user.resumes().err
    assert user.runs("study", "--resume", user.folder).err.endswith("Add --yes to publish.\n")
    chat.requests.clear()
    relay.quirk = lambda r: r.path == SUBMIT and len(relay.posts(SUBMIT)) == 1 and relay.usual(r) and HANG_UP
    ended = user.runs("study", "--resume", user.folder, "--yes", "--json")
    assert (ended.study["arms"][0]["unansweredItems"], len(chat.asked), len(relay.posts(START))) == (0, 1, 1)
    assert "It makes 1 request to" in ended.err and "had this submission already" in ended.err


def test_another_study_is_no_receipt(user, relay, tmp_path):
    user.runs("study", *user.who, "--baseline", "constant", "--yes", "--out", tmp_path / "other")
    other = json.loads((tmp_path / "other/1-study/result.json").read_text())
    relay.edit(SUBMIT, lambda result: other)
    ended = user.runs("study", *user.who, "--baseline", "constant", "--yes")
    assert (ended.code, "answersSha256" in ended.err) == (2, True)


def test_a_sealed_start_that_may_have_arrived_is_not_sent_twice(user, relay, monkeypatch):
    monkeypatch.setenv("AIOQ_TOKEN", "a-token")

    def quirk(request):
        if request.path == "/api/standards-packs/eu-ai-act":
            return json.loads(relay.usual(request)[1]) | {"sealedItemCount": 48}
        return request.path == START and HANG_UP

    relay.quirk = quirk
    ended = user.studies("--sealed")
    assert (ended.code, len(relay.posts(START)), "It makes 156 requests" in ended.err) == (3, 1, True)
    assert "the verified domain of AIOQ_TOKEN's account" in ended.err


@pytest.mark.tools
def test_sealed_studies_until_the_allowance_is_used(user, chat, tmp_path, monkeypatch):
    files = banks.files() | {"pool.json": banks.pool(banks.variants() + banks.variants("more"))}
    with Site(tmp_path / "site", AIOQ_RATE_LIMIT="1000/10m") as site:
        site.manage("import_bank", str(banks.write(tmp_path / "bank", files)), "--publish")
        sealed = ("study", *user.who, *user.model, "--server", site.url, "--sealed", "--paired", "--yes")
        assert "Put its token in AIOQ_TOKEN" in user.runs(*sealed).err
        script = "from tests.support.studies import *; print(verified_token('operator@example.org'))"
        monkeypatch.setenv("AIOQ_TOKEN", site.manage("shell", "-c", script).stdout.split()[-1])
        ended = user.runs(*sealed, "--json", "--out", user.folder)
        assert (ended.study["arms"][0]["sealed"]["itemCount"], len(chat.asked)) == (12, 80)
        assert "It makes 80 requests" in ended.err
        verified = user.runs("verify", user.folder, "--server", site.url)
        assert (verified.code, "0 of 36 on Gate B" in verified.out) == (0, True)
        assert "Sealed gap" in user.runs(*sealed).out
        refused = user.runs(*sealed)
    assert (refused.code, "may start 2 sealed studies" in refused.err, len(chat.asked)) == (3, True, 160)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Add --yes to publish"),
        (["--sealed", "--yes"], "no sealed pool"),
        (["--bank", "starter"], "takes no --server"),
        (["--against-model", "old"], "Missing --against-version"),
        (["--against-url", "http://127.0.0.1:1"], "Missing --against-model"),
        (["--paired", "--against-model", "old", "--against-version", "0"], "at most two arms"),
        (["--against-model", "demo-model", "--against-version", "0"], "Give --against-url"),
    ],
)
def test_what_is_refused_asks_and_starts_nothing(user, chat, relay, arguments, message):
    ended = user.studies(*arguments, flags=())
    assert (ended.code, message in ended.err, chat.requests, relay.posts(START)) == (3, True, [], [])
