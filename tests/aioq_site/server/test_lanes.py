"""The places in which `serve` runs Django."""

import io
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event
from unittest.mock import Mock

import pytest
from django.db import connections
from greenlet import getcurrent

from aioq.errors import Unavailable
from aioq_common.batching import Batched
from aioq_site.configuration import logs
from aioq_site.server import lanes, rsgi
from tests.support.services import wait_until


@pytest.fixture
def callers():
    with ThreadPoolExecutor(8) as threads:
        yield threads


@contextmanager
def held_up(run, callers):
    begun, release = Event(), Event()
    slow = callers.submit(run, lambda: begun.set() or release.wait(20))
    assert begun.wait(20)
    try:
        yield
    finally:
        release.set()
    assert slow.result() is True


def test_work_refused_as_late_is_never_done_and_work_begun_is_waited_for(monkeypatch, callers):
    monkeypatch.setattr(lanes, "QUEUE_TIMEOUT_SECONDS", 0.1)
    plain, done = lanes.Lane(lanes.places(1), 2), []
    batching = lanes.BatchLane(plain.places, 2)
    with held_up(plain.run, callers), held_up(batching.run, callers):
        for lane in (plain, batching):
            with pytest.raises(Unavailable):
                lane.run(lambda: done.append("late"))
    assert (plain.run(done.copy), batching.run(done.copy)) == ([], [])


@pytest.mark.parametrize("kind", [lanes.Lane, lanes.BatchLane])
def test_an_error_reaches_the_caller_and_the_lane_lives_on(kind):
    lane = kind(lanes.places(1), 2)
    with pytest.raises(ZeroDivisionError):
        lane.run(lambda: 1 / 0)
    assert lane.run(lambda: 1) == 1


def test_a_thread_has_the_lanes_connection_only_while_it_runs_there(callers):
    lane = lanes.Lane(lanes.places(1), 2)

    def during_and_after():
        return lane.run(lambda: connections["default"]), connections["default"]

    (lent, own), (lent_again, _) = (callers.submit(during_and_after).result() for _ in range(2))
    assert lent is lent_again
    assert own is not lent


@pytest.mark.parametrize("stalled", [False, True])
def test_requests_in_line_share_a_write_even_while_the_lanes_own_thread_is_held_up(monkeypatch, callers, stalled):
    monkeypatch.setattr(lanes, "time", Mock(monotonic=lambda: 0))
    plain, sizes = lanes.Lane(lanes.places(1), 2), Batched(lambda jobs: [len(jobs)] * len(jobs))
    lane = lanes.BatchLane(plain.places, 16)
    freed, kept = (plain, lane) if stalled else (lane, plain)
    with held_up(kept.run, callers):
        with held_up(freed.run, callers):
            calls = [callers.submit(lane.run, partial(sizes, job)) for job in range(3)]
            wait_until(lambda: lane.waiting.qsize() == 3, "the requests to be in line")
        wait_until(lambda: lane.waiting.empty(), "the requests to begin")
    assert [call.result() for call in calls] == [3, 3, 3]


def test_a_requests_thread_keeps_no_greenlet_since_nothing_could_free_it_after_the_threads_end(callers):
    lane = lanes.BatchLane(lanes.places(1), 16)
    with held_up(lane.run, callers):
        assert lane.run(getcurrent).dead


def test_a_request_waits_for_its_write_behind_one_slow_request_at_most(monkeypatch, callers):
    monkeypatch.setattr(lanes, "time", Mock(monotonic=lambda: events.count("slow")))
    lane, events = lanes.BatchLane(lanes.places(1), 16), []
    write, slow = Batched(lambda jobs: events.append("write") or jobs), partial(events.append, "slow")
    with held_up(lane.run, callers):
        for work in (partial(write, 1), slow, slow, slow):
            lane.waiting.put((work, last := Future()))
    last.result(20)
    assert events == ["slow", "write", "slow", "slow"]


def test_a_request_that_is_refused_at_once_is_not_logged_under_its_threads_last_id(monkeypatch, callers):
    monkeypatch.setattr(lanes, "MAX_OPEN_REQUESTS_PER_CLIENT", 0)
    monkeypatch.setattr(logs, "log_request", lambda request, status, _: logged.append((status, logs.request_id.get())))
    scope = Mock(method="GET", path="/api/", query_string="", client="127.0.0.1", server="127.0.0.1:80", headers={})
    logged = []
    callers.submit(lambda: logs.request_id.set("earlier") and rsgi.application(scope, Mock())).result()
    assert logged == [(429, None)]


@pytest.mark.parametrize(
    ("path", "size", "lane"),
    [
        ("/api/eval/attempt", 100, lanes.MEASURING),
        ("/api/eval/submit", 10_000, lanes.MEASURING),
        ("/api/eval/submit", 20_000, lanes.WRITES),
        ("/api/eval/submit", 200_000, lanes.LARGE_BODIES),
        ("/accounts/signup/", 100, lanes.WRITES),
    ],
)
def test_only_brief_attempts_and_submissions_wait_for_each_other(path, size, lane):
    upload = Mock(length=size, chunks=lambda: io.BytesIO(b" " * size))
    with ExitStack() as stack:
        assert rsgi._admit(upload, {"REQUEST_METHOD": "POST", "PATH_INFO": path}, "client", stack) is lane
