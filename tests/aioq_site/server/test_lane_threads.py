"""The threads that run Django for `serve`."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from aioq.errors import Unavailable
from aioq_site.server import lanes


def test_work_refused_as_late_is_never_done_and_work_begun_is_waited_for(monkeypatch):
    monkeypatch.setattr(lanes, "QUEUE_TIMEOUT_SECONDS", 0.3)
    lane, begun, release, done = lanes.Lane(ThreadPoolExecutor(1), 2), Event(), Event(), []
    with ThreadPoolExecutor() as callers:
        slow = callers.submit(lane.run, lambda: begun.set() or release.wait(10))
        assert begun.wait(10)
        with pytest.raises(Unavailable):
            lane.run(lambda: done.append("late"))
        time.sleep(0.05)
        release.set()
        assert slow.result() is True
    assert lane.run(done.copy) == []


def test_an_error_reaches_the_caller_and_the_thread_lives_on():
    lane = lanes.Lane(ThreadPoolExecutor(1), 2)
    with pytest.raises(ZeroDivisionError):
        lane.run(lambda: 1 / 0)
    assert lane.run(lambda: 1) == 1
