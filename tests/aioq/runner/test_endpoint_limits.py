"""An endpoint's context window and its rate limits."""

import asyncio
import threading
import time

import pytest

from aioq.retrying import PAUSES, retry_after
from tests.aioq.runner.mock_servers import ATTEMPT, ITEMS, SUBMIT, error

SENTENCE = "Providers keep technical documentation current. "
NOON = "Sat, 02 Jan 2027 12:00:00 GMT"


def with_window(chat, window, kept):
    """As Ollama: a prompt over the window is cut to `kept` tokens, and only the usage says so."""

    def quirk(request):
        tokens = sum(len(message["content"].encode()) for message in request.body["messages"]) // 4
        return chat.usual(request) | {"usage": {"prompt_tokens": tokens if tokens <= window else kept}}

    chat.quirk = quirk


@pytest.mark.parametrize("kept", [4096, 2050])
@pytest.mark.parametrize(
    "context",
    [SENTENCE * 1060, SENTENCE * 300, "提供者应当保存技术文档。" * 600],
    ids=["51 KB", "fits, but not with an item", "no spaces"],
)
def test_a_truncated_context_stops_the_run_before_any_attempt(user, chat, relay, tmp_path, context, kept):
    (tmp_path / "notes.md").write_text(context)
    with_window(chat, 4096, kept)
    ended = user.measures("--paired", "--context", "notes.md", "--accept-incomplete")
    assert (ended.code, relay.posts(ATTEMPT)) == (3, [])
    assert f"cut the prompt to {kept:,} tokens" in ended.err
    assert "OLLAMA_CONTEXT_LENGTH" in ended.err


def test_a_long_system_prompt_is_checked_and_one_that_fits_is_measured(user, chat):
    with_window(chat, 4096, 4096)
    assert "cut the prompt" in user.measures("--system", SENTENCE * 300).err
    assert user.measures("--system", SENTENCE * 150).code == 0


def test_an_item_that_was_truncated_is_never_scored(user, chat, relay):
    with_window(chat, 256, 256)
    ended = user.measures("--accept-incomplete")
    assert (ended.code, relay.posts(SUBMIT), "OLLAMA_CONTEXT_LENGTH" in ended.err) == (1, [], True)


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for. None is waited out."""
    asked, sleep = [], asyncio.sleep

    async def note(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr("aioq.retrying.PAUSES", PAUSES)
    monkeypatch.setattr(asyncio, "sleep", note)
    return asked


def gemini(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"@type": "google.rpc.RetryInfo", "retryDelay": "41s"}]
    return 429, [error(429, "Quota", details=details)[1]]


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (gemini("GenerateRequestsPerMinutePerProjectPerModel"), 41),
        (error(429, 'Upstream said {"retryDelay": "7.2s"}'), 7),
        ((*error(429, "Wait"), {"Retry-After": "30"}), 30),
    ],
)
def test_the_wait_is_the_one_asked_for(user, chat, waits, refusal, seconds):
    chat.spoil(refusal)
    assert (user.measures("--practice").code, list(map(int, waits))) == (0, [seconds])


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("Sat, 02 Jan 2027 12:00:45 GMT", 45),
        ("Saturday, 02-Jan-27 12:00:45 GMT", 45),
        ("Sat Jan  2 12:00:45 2027", 45),
        ("Sat, 02 Jan 2027 11:00:00 GMT", 0),
        ("Sat, 02 Jan 99999 12:00:00 GMT", 0),
        ("soon", 0),
        ("-1", 0),
    ],
)
def test_a_date_is_held_against_the_servers_own_clock(value, seconds):
    assert retry_after({"Retry-After": value, "Date": NOON}) == seconds


@pytest.mark.parametrize("refusal", [error(429, "Slow down"), error(200, "Slow down", code=429)])
def test_a_run_finishes_at_15_requests_a_minute_with_no_hint(user, chat, monkeypatch, refusal):
    minute, accepted, lock = 0.3, [], threading.Lock()
    monkeypatch.setattr("aioq.retrying.PAUSES", [pause * minute / 60 for pause in PAUSES])

    def limit(request):
        with lock:
            if len(accepted) >= 15 and time.monotonic() - accepted[-15] < minute:
                return refusal
            return accepted.append(time.monotonic())

    chat.quirk = limit
    assert user.measures().report["diagnostics"]["unansweredItems"] == 0
    assert len(accepted) == ITEMS + 1


def test_waiting_for_a_limit_leaves_the_retries_for_a_fault(user, chat):
    script = [*[error(429, "Wait")] * 7, *[error(500, "Oops")] * 4]
    chat.quirk = lambda request: script and script.pop(0)
    assert user.measures("--practice").code == 0


def test_a_limit_that_never_lifts_ends_the_run_after_two_minutes(user, chat, waits):
    chat.quirk = lambda request: not request.is_probe and error(429, "Never")
    ended = user.measures("--concurrency", 1)
    assert (ended.code, len(chat.asked), 120 < sum(waits) < 150) == (1, 9, True)


@pytest.mark.parametrize(
    "refusal", [error(429, "Pay", code="insufficient_quota"), gemini("GenerateRequestsPerDayPerProjectPerModel")]
)
def test_a_spent_quota_is_not_waited_for(user, chat, waits, refusal):
    chat.quirk = lambda request: not request.is_probe and refusal
    assert (user.measures("--concurrency", 1).code, len(chat.asked), waits) == (1, 1, [])
