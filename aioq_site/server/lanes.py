"""Django's threads, divided so that one kind of request, or one client, cannot hold them all."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock, Semaphore
from typing import TypeVar
from weakref import WeakValueDictionary

from django.conf import settings

from aioq.errors import RateLimited, Unavailable

Result = TypeVar("Result")

# Each of these threads keeps a database connection.
READ_THREADS, LARGE_BODY_THREADS = 4, 1
# Only writes that have a thread can share a commit, and SQLite has connections to spare.
WRITE_THREADS = 16 if settings.AIOQ_EMBEDDED else 8
MAX_OPEN_REQUESTS_PER_CLIENT = 128
QUEUE_TIMEOUT_SECONDS = 30
RETRY_AFTER_SECONDS = 5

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


class Lane:
    """The threads for one kind of request. A client may have `per_client` requests in them, and its others wait."""

    def __init__(self, threads: ThreadPoolExecutor, per_client: int) -> None:
        self.threads, self.per_client = threads, per_client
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
        """Work that has not begun by the timeout never will. Work that has begun is waited for."""
        future = self.threads.submit(work)
        try:
            future.exception(QUEUE_TIMEOUT_SECONDS)
        except TimeoutError:
            if future.cancel():
                raise Unavailable("The registry is busy, and did nothing. Try again shortly.") from None
        return future.result()


READS = Lane(ThreadPoolExecutor(READ_THREADS), per_client=READ_THREADS - 1)
# An export holds a thread only while it makes a chunk.
EXPORTS = Lane(READS.threads, per_client=2)
# Apart from reads, because on SQLite all of them may be waiting for an import.
WRITES = Lane(ThreadPoolExecutor(WRITE_THREADS), per_client=16)
# One at a time, because a parsed body takes many times its size.
LARGE_BODIES = Lane(ThreadPoolExecutor(LARGE_BODY_THREADS), per_client=2)
# An import can take minutes, which large submissions should not wait for.
ADMIN_UPLOADS = Lane(WRITES.threads, per_client=2)
