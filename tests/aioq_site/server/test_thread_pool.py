"""The threads that run Django for `serve`."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from aioq.errors import Unavailable
from aioq_site.server.thread_pool import ThreadPool


def test_work_refused_as_late_is_never_done_and_work_begun_is_waited_for():
    pool, begun, release, done = ThreadPool(1, 0.3), Event(), Event(), []
    with ThreadPoolExecutor() as callers:
        slow = callers.submit(pool.run, lambda: begun.set() or release.wait(10))
        assert begun.wait(10)
        with pytest.raises(Unavailable):
            pool.run(lambda: done.append("late"))
        time.sleep(0.05)
        release.set()
        assert slow.result() is True
    assert pool.run(done.copy) == []


def test_an_error_reaches_the_caller_and_the_thread_lives_on():
    pool = ThreadPool(1, 10)
    with pytest.raises(ZeroDivisionError):
        pool.run(lambda: 1 / 0)
    assert pool.run(lambda: 1) == 1
