"""Django's places, divided so that one kind of request, or one client, cannot hold them all.

A request runs on its own thread, but only while it holds one of its lane's few database connections.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Lock, Semaphore, Thread
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from django.db import DEFAULT_DB_ALIAS, Error, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from aioq.errors import RateLimited, Unavailable
from aioq_common.batching import Call, end_idle_greenlets, run_together

Result = TypeVar("Result")
Places = SimpleQueue[BaseDatabaseWrapper]

READ_PLACES, WRITE_PLACES, LARGE_BODY_PLACES = 4, 7, 1
MAX_OPEN_REQUESTS_PER_CLIENT = 128
QUEUE_TIMEOUT_SECONDS = 30
RETRY_AFTER_SECONDS = 5
MAX_BATCH = 32
STALLED_SECONDS = 0.1

_lock = Lock()
_open_requests: Counter[str] = Counter()


@contextmanager
def open_request(client: str) -> Iterator[None]:
    with _lock:
        if _open_requests[client] >= MAX_OPEN_REQUESTS_PER_CLIENT:
            raise RateLimited(RETRY_AFTER_SECONDS)
        _open_requests[client] += 1
    try:
        yield
    finally:
        with _lock:
            _open_requests[client] -= 1
            if not _open_requests[client]:
                del _open_requests[client]


def places(count: int) -> Places:
    """Database connections that any thread may borrow. Each connects at its first use."""
    free = Places()
    for _ in range(count):
        free.put(connection := connections.create_connection(DEFAULT_DB_ALIAS))
        connection.inc_thread_sharing()
    return free


class Lane:
    """The places for one kind of request. A client may have `per_client` requests in them, and its others wait."""

    def __init__(self, places: Places, per_client: int) -> None:
        self.places, self.per_client = places, per_client
        self.turns: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()

    @contextmanager
    def turn(self, client: str) -> Iterator[None]:
        with _lock:
            turns = self.turns.get(client) or self.turns.setdefault(client, Semaphore(self.per_client))
        if not turns.acquire(timeout=QUEUE_TIMEOUT_SECONDS):
            raise RateLimited(RETRY_AFTER_SECONDS)
        try:
            yield
        finally:
            turns.release()

    def run(self, work: Callable[[], Result]) -> Result:
        try:
            connection = self.places.get(timeout=QUEUE_TIMEOUT_SECONDS)
        except Empty:
            raise Unavailable("The registry is busy, and did nothing. Try again shortly.") from None
        connections[DEFAULT_DB_ALIAS] = connection
        try:
            return work()
        finally:
            del connections[DEFAULT_DB_ALIAS]
            # Django does this at a request's end, but a download has used other places by then.
            with suppress(Error):
                connection.close_if_unusable_or_obsolete()
            self.places.put(connection)


class BatchLane(Lane):
    """Runs the requests that are waiting together, on one thread with a connection of its own.

    While that thread is held up, as by a silent service, those still in line run batches in the lane's places.
    """

    def __init__(self, places: Places, per_client: int) -> None:
        super().__init__(places, per_client)
        self.waiting: SimpleQueue[Call] = SimpleQueue()
        Thread(target=self._keep_running, daemon=True).start()

    def run(self, work: Callable[[], Result]) -> Result:
        future: Future[Result] = Future()
        self.waiting.put((work, future))
        while not _begins(future):
            try:
                super().run(lambda: run_together(self._arrived()))
            except Unavailable:
                if future.cancel():
                    raise
            end_idle_greenlets()
        return future.result()

    def _keep_running(self) -> None:
        while True:
            run_together(self._arrived(wait=True))

    def _arrived(self, *, wait: bool = False) -> Iterator[Call]:
        """Takes each only when it can begin, and none once the batch is late, so that slow ones do not add up."""
        with suppress(Empty):
            first = self.waiting.get(block=wait)
            late = time.monotonic() + STALLED_SECONDS
            yield first
            for _ in range(MAX_BATCH - 1):
                if time.monotonic() > late:
                    break
                yield self.waiting.get_nowait()


def _begins(future: Future[Any]) -> bool:
    with suppress(TimeoutError):
        future.exception(STALLED_SECONDS)
    return future.running() or future.done()


READS = Lane(places(READ_PLACES), per_client=READ_PLACES - 1)
# An export holds a place only while it makes a chunk.
EXPORTS = Lane(READS.places, per_client=2)
# Apart from reads, because on SQLite all of them may be waiting for an import.
WRITES = Lane(places(WRITE_PLACES), per_client=16)
MEASURING = BatchLane(WRITES.places, per_client=16)
# One at a time, because a parsed body takes many times its size.
LARGE_BODIES = Lane(places(LARGE_BODY_PLACES), per_client=2)
# An import can take minutes, which large submissions should not wait for.
ADMIN_UPLOADS = Lane(WRITES.places, per_client=2)
