"""Threads that run a function for a caller who waits.

With ThreadPoolExecutor and its futures, starting an attempt takes a tenth more processor time.
"""

from __future__ import annotations

from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from aioq.errors import Unavailable

Result = TypeVar("Result")
Outcome = tuple[Any, BaseException | None]


class ThreadPool:
    def __init__(self, size: int, timeout_seconds: float) -> None:
        self.timeout_seconds = timeout_seconds
        self.jobs: SimpleQueue[tuple[Callable[[], Any], Lock, SimpleQueue[Outcome]]] = SimpleQueue()
        for _ in range(size):
            Thread(target=self._keep_working, daemon=True).start()

    def run(self, work: Callable[[], Result]) -> Result:
        """Work that has not begun by the timeout never will. Work that has begun is waited for."""
        claim = Lock()
        outcome: SimpleQueue[Outcome] = SimpleQueue()
        self.jobs.put((work, claim, outcome))
        try:
            result, error = outcome.get(timeout=self.timeout_seconds)
        except Empty:
            if claim.acquire(blocking=False):
                raise Unavailable("The registry is busy, and did nothing. Try again shortly.") from None
            result, error = outcome.get()
        if error:
            raise error
        return result

    def _keep_working(self) -> None:
        while True:
            _do(*self.jobs.get())


def _do(work: Callable[[], Any], claim: Lock, outcome: SimpleQueue[Outcome]) -> None:
    if claim.acquire(blocking=False):
        try:
            outcome.put((work(), None))
        except BaseException as error:
            outcome.put((None, error))
