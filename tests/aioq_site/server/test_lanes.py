"""The places in which `serve` runs Django."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event
from unittest.mock import Mock

import pytest
from django.db import connections

from aioq.errors import Unavailable
from aioq_common.batching import Batched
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
def test_requests_in_line_share_a_write_even_while_the_lanes_own_thread_is_held_up(callers, stalled):
    plain, sizes = lanes.Lane(lanes.places(1), 2), Batched(lambda jobs: [len(jobs)] * len(jobs))
    lane = lanes.BatchLane(plain.places, 16)
    freed, kept = (plain, lane) if stalled else (lane, plain)
    with held_up(kept.run, callers):
        with held_up(freed.run, callers):
            calls = [callers.submit(lane.run, partial(sizes, job)) for job in range(3)]
            wait_until(lambda: lane.waiting.qsize() == 3, "the requests to be in line")
        wait_until(lambda: lane.waiting.empty(), "the requests to begin")
    assert [call.result() for call in calls] == [3, 3, 3]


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
