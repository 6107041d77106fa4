"""Resuming, and a registry that is slow, loses replies or returns the wrong report."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest
import time_machine

from aioq.runner.folder import RunFolder
from tests.aioq.runner.mock_servers import ATTEMPT, HANG_UP, ITEMS, SUBMIT
from tests.support.chat_endpoint import completion

DOWN = 503, {"error": "unavailable", "message": "Down \x1b[2J"}


def at_submit(answer):
    return lambda request: request.path == SUBMIT and answer(request)


def test_a_lost_reply_is_recovered_from_the_410(user, relay):
    relay.quirk = at_submit(lambda request: len(relay.posts(SUBMIT)) == 1 and relay.usual(request) and HANG_UP)
    ended = user.measures()
    assert ended.report == user.saved("report.json")
    assert "had this submission already" in ended.err


def test_a_waiting_submission_needs_no_endpoint_and_keeps_its_conditions(user, chat, relay):
    relay.quirk = at_submit(lambda request: DOWN)
    ended = user.measures("--max-tokens", 50)
    assert (ended.code, r"Down \x1b[2J" in ended.err, "--resume" in ended.json["resume"]) == (1, True, True)
    relay.quirk = lambda request: None
    chat.requests.clear()
    assert "Leave out --max-tokens" in user.resumes("--max-tokens", 99).err
    report = user.resumes().report
    assert (report["conditions"]["runner"]["maxTokens"], chat.requests) == (50, [])
    relay.requests.clear()
    assert (user.resumes().report, relay.posts(SUBMIT)) == (report, [])


def test_half_of_a_pair_that_is_public_is_reported(user, relay):
    relay.quirk = at_submit(lambda request: request.body["conditions"]["adaptationContextSha256"] and DOWN)
    ended = user.measures("--paired")
    [first] = ended.json["reports"]
    assert (ended.code, f"/registry/{first['certId']}" in ended.err) == (1, True)
    relay.quirk = lambda request: None
    assert user.resumes().reports[0] == first


def test_the_rate_limit_is_waited_out(user, relay, monkeypatch):
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda seconds: waits.append(seconds)))
    waits, limited = [], (429, {"error": "rate_limited", "message": "Wait."}, {"Retry-After": "540"})
    relay.quirk = lambda request: request.method == "POST" and len(relay.posts(request.path)) == 1 and limited
    ended = user.measures()
    assert (ended.code, waits, "Waiting 540 s" in ended.err) == (0, [540, 540], True)


def test_a_refused_token_is_named(user, chat, monkeypatch):
    monkeypatch.setenv("AIOQ_TOKEN", "aio_t_revoked")
    ended = user.measures()
    assert (ended.code, chat.asked, "refused AIOQ_TOKEN" in ended.err) == (3, [], True)


def test_an_expired_attempt_is_explained_before_the_model_is_asked(user, chat, relay):
    chat.spoil(completion(None))
    user.measures()
    chat.requests.clear()
    with time_machine.travel(datetime.now(UTC) + timedelta(hours=25)):
        ended = user.resumes()
    assert (ended.code, chat.requests, "24 hours" in ended.err) == (1, [], True)
    assert len(list(user.folder.glob("1-unadapted.expired-*/replies.jsonl"))) == 1
    assert (user.resumes().code, len(chat.asked), len(relay.posts(ATTEMPT))) == (0, ITEMS, 2)


@pytest.mark.parametrize(("own", "registrys", "code"), [(25, 0, 0), (0, 25, 1)])
def test_the_registrys_clock_says_whether_an_attempt_has_expired(user, chat, relay, monkeypatch, own, registrys, code):
    chat.spoil(completion(None))
    user.measures()
    chat.requests.clear()
    date = format_datetime(datetime.now(UTC) + timedelta(hours=registrys), usegmt=True)
    monkeypatch.setattr(relay.RequestHandlerClass, "date_time_string", lambda handler: date)
    with time_machine.travel(datetime.now(UTC) + timedelta(hours=own)):
        ended = user.resumes()
    assert (ended.code, len(chat.asked), len(relay.posts(ATTEMPT))) == (code, 1 - code, 1)


def test_an_attempt_that_expires_at_submission_is_explained(user, relay):
    relay.quirk = at_submit(lambda request: (410, {"error": "attempt_expired", "message": "Expired."}))
    ended = user.measures()
    assert (ended.code, "starts a new attempt" in ended.err) == (1, True)


def test_half_a_line_from_a_kill_costs_one_answer(user, chat):
    chat.spoil(completion(None))
    user.measures("--concurrency", 1)
    log = user.folder / "1-unadapted/replies.jsonl"
    log.write_bytes(log.read_bytes()[:-20])
    chat.requests.clear()
    assert (user.resumes().report["diagnostics"]["unansweredItems"], len(chat.asked)) == (0, 2)


def test_a_folder_in_use_and_other_settings_are_refused(user, chat):
    chat.spoil(completion(None))
    user.measures()
    chat.requests.clear()
    with RunFolder(user.folder).locked():
        assert "Another run" in user.resumes().err
    assert "Leave out --model, --temperature" in user.resumes("--model", "other", "--temperature", 0).err
    (user.folder / "run.json").write_text(json.dumps(user.saved("run.json", ".") | {"format": 2}))
    assert "not in format 1" in user.resumes().err
    assert "not a run folder" in user.types("--resume", "absent").err
    assert chat.requests == []


def test_a_changed_report_does_not_hold(user, relay):
    relay.edit(SUBMIT, lambda result: result | {"scoreReport": result["scoreReport"] | {"gateBScore": 1}})
    ended = user.measures()
    assert (ended.code, ended.json["reports"], "changed after signing" in ended.err) == (2, [], True)


@pytest.mark.parametrize(("whole", "difference"), [(True, "gateB items"), (False, "issuedAt")])
def test_a_genuine_report_of_another_run_does_not_hold(user, relay, whole, difference):
    user.measures()
    earlier = user.saved("result.json")
    relay.edit(SUBMIT, lambda result: earlier if whole else result | {"scoreReport": earlier["scoreReport"]})
    ended = user.measures("--out", "later")
    assert (ended.code, difference in ended.err) == (2, True)


def test_a_report_with_other_conditions_does_not_hold(user, relay):
    relay.quirk = at_submit(lambda request: relay.usual(request._replace(body=request.body | {"conditions": {}})))
    ended = user.measures("--temperature", 0)
    assert (ended.code, "differs in: temperature" in ended.err) == (2, True)


def test_a_report_of_other_answers_does_not_hold(user, relay):
    def swap(request):
        first, *others = request.body["answers"]
        answers = [first | {"response": first["response"] + " "}, *others]
        return relay.usual(request._replace(body=request.body | {"answers": answers}))

    relay.quirk = at_submit(swap)
    ended = user.measures()
    assert (ended.code, "differs in: answersSha256." in ended.err) == (2, True)


def test_a_report_that_version_0_1_signed_still_holds(user, monkeypatch):
    user.measures()
    result = user.saved("result.json")
    report = result["scoreReport"]
    report["scorerVersion"] = 1
    del report["answersSha256"], report["margin"]["gateASE"], report["margin"]["gateBSE"]
    for name in ("promptSha256", "language", "reasoningEffort"):
        del report["conditions"]["runner"][name]
    (user.folder / "1-unadapted/result.json").write_text(json.dumps(result))
    monkeypatch.setattr("aioq.runner.receipt.signature_fault", lambda report, keys: None)
    ended = user.types("--resume", user.folder)
    assert (ended.code, report["certId"] in ended.out) == (0, True)
