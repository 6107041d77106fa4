"""A fault of the endpoint never becomes a public zero, and a model's own answer always counts."""

import base64
import time

import pytest

from aioq.runner.endpoint import client
from aioq.runner.endpoint.address import Address
from aioq.runner.registry_client import MAX_ANSWERS, within_limit
from tests.aioq.runner.mock_servers import ATTEMPT, HANG_UP, ITEMS, SUBMIT, error
from tests.support.chat_endpoint import RECORD, completion
from tests.support.services import free_port

KEY = "sk-test-0123456789abcdef"
CUT = completion("V:Ach<Cor | E:", "length")


@pytest.mark.parametrize(
    ("quirk", "advice"),
    [
        (error(401, "Bad key"), "OPENAI_API_KEY"),
        (error(404, "No such model"), "Check --model"),
        (error(400, "Unsupported value: 'temperature'"), "leave out --temperature"),
        (error(400, "max_tokens is too large"), "Change --max-tokens"),
        (error(402, "Add credit, or use fewer max_tokens"), "Add credit"),
        (error(200, "No credit \x1b[2J"), r"No credit \x1b[2J"),
        (error(400, "Flagged", code="invalid_prompt"), "would block the items too"),
        ((200, b"<html>Welcome</html>"), "not a chat completion"),
    ],
)
def test_a_failed_probe_costs_no_attempt(user, chat, relay, quirk, advice):
    chat.quirk = lambda request: quirk
    ended = user.measures("--temperature", 0, "--max-tokens", 50)
    assert (ended.code, relay.posts(ATTEMPT), chat.asked, user.folder.exists()) == (3, [], [], False)
    assert advice in ended.err
    assert all("max_tokens" in request.body for request in chat.requests)


def test_an_endpoint_that_is_not_there_is_named_at_once(user):
    ended = user.measures("--base-url", f"http://127.0.0.1:{free_port()}/v1")
    assert (ended.code, "cannot connect" in ended.err, "Trying again" in ended.err) == (3, True, False)


def test_the_limit_goes_by_its_other_name_where_max_tokens_is_refused(user, chat):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    chat.quirk = lambda request: "max_tokens" in request.body and refusal
    assert user.measures("--max-tokens", 50).report["conditions"]["runner"]["maxTokens"] == 50
    assert [request.body["max_completion_tokens"] for request in chat.asked] == [50] * ITEMS


def test_passing_faults_are_tried_again(user, chat):
    faults = [error(429, "Slow down"), error(500, "Oops"), (502, b"<html>"), error(200, "Provider"), HANG_UP]
    chat.spoil(*faults)
    diagnostics = user.measures().report["diagnostics"]
    assert diagnostics["unansweredItems"] == diagnostics["unreadableItems"] == 0
    assert len(chat.asked) == ITEMS + len(faults)


def test_retry_after_is_honoured_unless_it_is_too_long(user, chat):
    chat.spoil((*error(429, "Soon"), {"Retry-After": "0.2"}), (*error(429, "Tomorrow"), {"Retry-After": "86400"}))
    began = time.monotonic()
    ended = user.measures()
    assert time.monotonic() - began >= 0.2
    assert (ended.code, len(chat.asked)) == (1, ITEMS + 1)
    assert "1 × HTTP 429: Tomorrow" in ended.err


@pytest.mark.tools
def test_a_stalled_request_times_out_and_is_tried_again(user, chat):
    chat.quirk = lambda request: time.sleep(5) if len(chat.requests) == 2 else None
    ended = user.measures("--timeout", 1, "--concurrency", 1)
    assert ended.report["diagnostics"]["unansweredItems"] == 0
    assert "no reply within 1 s" in ended.err


def test_missing_answers_stop_the_submission_and_only_they_are_asked_again(user, chat, relay):
    own = [completion(None, refusal="I will not."), completion("Hard to say.")]
    missing = [error(500, "Oops"), CUT, completion(None, reasoning_content=RECORD), completion("")]
    chat.spoil(*own, *missing, always=True)
    ended = user.measures()
    assert (ended.code, ended.json["reports"], relay.posts(SUBMIT)) == (1, [], [])
    for cause in ("HTTP 500: Oops", "cut off by the token limit", "only reasoning", "empty"):
        assert f"1 × {cause}" in ended.err
    assert f"aioq measure --resume {user.folder} --yes --json\n" in ended.err
    chat.spoil()
    chat.requests.clear()
    assert user.resumes().report["diagnostics"]["unreadableItems"] == len(own)
    assert (len(chat.asked), len(relay.posts(ATTEMPT))) == (len(missing), 1)


@pytest.mark.parametrize(("status", "most"), [(401, 1), (503, 8 * 5)])
def test_a_dead_endpoint_is_not_asked_every_item(user, chat, status, most):
    chat.quirk = lambda request: not request.is_probe and error(status, "Gone")
    ended = user.measures("--concurrency", 1)
    assert (ended.code, len(chat.asked), "not asked" in ended.err) == (1, most, True)


def test_a_raised_limit_is_true_of_every_answer_in_both_arms(user, chat, relay):
    chat.spoil(CUT)
    assert "--max-tokens 200" in user.measures("--paired", "--max-tokens", 50).err
    assert relay.posts(SUBMIT) == []
    chat.quirk = lambda request: request.body["max_tokens"] > 200 and error(400, "max_tokens is too large")
    assert user.resumes("--max-tokens", 9000).code == 3
    assert user.saved("run.json", ".")["settings"]["max_tokens"] == 50
    chat.requests.clear()
    reports = user.resumes("--max-tokens", 200).reports
    assert [report["conditions"]["runner"]["maxTokens"] for report in reports] == [200, 200]
    assert [request.body["max_tokens"] for request in chat.asked] == [200] * 2 * ITEMS


def test_incomplete_replies_can_be_accepted_but_failures_cannot(user, chat):
    chat.spoil(CUT, completion(None, reasoning=RECORD), error(400, "Oops"), always=True)
    user.measures("--max-tokens", 50)
    assert user.resumes("--accept-incomplete").code == 1
    chat.spoil()
    chat.requests.clear()
    report = user.resumes("--accept-incomplete").report
    assert (report["diagnostics"]["unansweredItems"], report["conditions"]["runner"]["maxTokens"]) == (1, 50)
    assert len(chat.asked) == 1


def test_blocked_prompts_stop_the_run_until_they_are_accepted(user, chat, relay):
    blocked = [error(400, "Invalid prompt", code="invalid_prompt"), error(403, "Your input was flagged")] * 5
    chat.spoil(*blocked, completion(f"<think>{RECORD}"), completion(None, "tool_calls"), always=True)
    ended = user.measures("--concurrency", 1)
    assert (ended.code, len(chat.asked), relay.posts(SUBMIT)) == (1, ITEMS, [])
    for cause in ("5 × withheld by the endpoint's content filter: Invalid prompt", "only reasoning", "tool_calls"):
        assert cause in ended.err
    diagnostics = user.resumes("--accept-incomplete").report["diagnostics"]
    assert diagnostics["unansweredItems"] + diagnostics["unreadableItems"] == 12


def test_half_characters_and_huge_replies_are_still_submitted(user, chat):
    # The first two items are choices.
    huge = completion(f"<think>{'so ' * 1_500_000}</think>Answer: b")
    chat.spoil(huge, completion("\ud83d \x00\nAnswer: b"))
    ended = user.measures("--concurrency", 1)
    assert ended.report["diagnostics"]["unreadableItems"] == 0
    assert "Shortened 1 long answer" in ended.err


def test_shortening_keeps_both_ends_and_leaves_short_replies_alone():
    fitted = within_limit({"short": "B", "long": "first" + "\x01" * MAX_ANSWERS + "last"})
    assert (fitted["short"], fitted["long"][:5], fitted["long"][-4:]) == ("B", "first", "last")
    assert within_limit(fitted) is fitted


def test_an_endless_reply_is_a_fault(user, chat, monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY", 1000)
    chat.spoil(completion("b" * 1000))
    assert "1 × a reply of over" in user.measures().err


def test_each_credential_goes_to_its_own_side_and_none_is_saved(user, chat, relay, monkeypatch):
    secrets = {"OPENAI_API_KEY": KEY, "AIOQ_TOKEN": "aio_t_token", "AIOQ_API_KEY": "aio_k_agent"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value + "\r\n")
    relay.quirk = lambda request: relay.usual(request._replace(headers={}))
    chat.spoil(error(500, f"Bad key {KEY}"), completion(f"{KEY}\n{RECORD}"))
    ended = user.measures()
    assert ended.code == 0
    assert {request.headers["Authorization"] for request in chat.requests} == {f"Bearer {KEY}"}
    assert relay.posts(ATTEMPT)[0].headers["Authorization"] == "Bearer aio_t_token"
    assert relay.posts(SUBMIT)[0].body["apiKey"] == "aio_k_agent"
    assert KEY not in str(relay.requests)
    assert "aio_" not in str(chat.requests)
    assert not any(secret in user.all_saved_text + ended.out + ended.err for secret in secrets.values())


def test_a_key_in_the_url_is_used_but_never_shown_or_saved(user, chat):
    url = chat.url.replace("//", "//me:hunter2hunter2@") + f"/{KEY}/v1?key=query%2Fsecret"
    chat.spoil(error(400, f"No route for {url} (query/secret)"))
    stopped, refused, ended = user.measures("--base-url", url), user.resumes(), user.resumes("--base-url", url)
    assert (stopped.code, refused.code, ended.code) == (1, 3, 0)
    assert "Give --base-url again" in refused.err
    assert chat.requests[-1].path == f"/{KEY}/v1/chat/completions?key=query%2Fsecret"
    assert chat.requests[-1].headers["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2hunter2').decode()}"
    everything = user.all_saved_text + str([stopped, refused, ended])
    assert not any(secret in everything for secret in (KEY, "hunter2", "Fsecret", "/secret"))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("http://localhost:11434/v1/", "http://localhost:11434/v1"),
        ("http://[::1]:8080/v1/chat/completions", "http://[::1]:8080/v1"),
        ("https://example.org/v1beta/openai?api-version=2025-01-01", None),
        ("https://example.org/0123456789abcdef0123/v1#key", "https://example.org/***/v1"),
        ("https://token@example.org/v1?abc", "https://***@example.org/v1?***"),
    ],
)
def test_an_address_as_it_is_shown(typed, shown):
    address = Address(typed)
    assert address.shown == (shown or typed)
    assert address.url.path.endswith(("/v1/chat/completions", "/openai/chat/completions"))
