"""Receiving and sending bytes, for only as long as the client keeps up.

granian's blocking methods cannot time out, so these use the callbacks beneath them.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Semaphore
from typing import Any

from aioq.errors import TimedOut

BODY_TIMEOUT_SECONDS = 30
MIN_BODY_BYTES_PER_SECOND = 8192
LINGER_SECONDS = 5
SEND_TIMEOUT_SECONDS = 60
SEND_BYTES = 64 * 1024
Headers = list[tuple[str, str]]

# A refused request no longer counts against its client, so the threads that linger have a limit of their own.
_lingering = Semaphore(128)


class Upload:
    """A request's body. With no length, it is chunked."""

    def __init__(self, protocol: Any, length: int | None) -> None:
        self.reader: Any = protocol._inner.reader() if length != 0 else None
        self.length, self.received = length, 0
        self.complete, self.abandoned = length == 0, False
        self.arrivals: SimpleQueue[tuple[Any, ...] | None] = SimpleQueue()

    def chunks(self) -> Iterator[bytes]:
        """The body, as it arrives. A silence ends it, and so does a trickle."""
        seconds_left = float(BODY_TIMEOUT_SECONDS)
        while not self.complete:
            asked = time.monotonic()
            data = self._read(seconds_left)
            earned = len(data) / MIN_BODY_BYTES_PER_SECOND - (time.monotonic() - asked)
            seconds_left = min(seconds_left + earned, BODY_TIMEOUT_SECONDS)
            yield data

    def linger(self) -> None:
        """After the reply, drops what is still coming. A sender that is cut off may never read the reply.

        nginx would also take the node for failed.
        """
        if self.complete or self.abandoned or not _lingering.acquire(blocking=False):
            return
        deadline = time.monotonic() + LINGER_SECONDS
        with suppress(TimedOut):
            while not self.complete and (seconds_left := deadline - time.monotonic()) > 0:
                self._read(seconds_left)
        _lingering.release()

    def _read(self, seconds: float) -> bytes:
        abort = self.reader.read(lambda *arrival: self.arrivals.put(arrival), lambda: self.arrivals.put(None))
        try:
            arrival = self.arrivals.get(timeout=max(seconds, 0))
        except Empty:
            abort()
            arrival = None
        if arrival is None:
            self.abandoned = True
            raise TimedOut("The body did not arrive in time, so nothing was done. Send it again.")
        data, ended = arrival
        self.received += len(data)
        # Asking once more, only to hear of the end, would cost each request another switch of threads.
        self.complete = ended or self.received == self.length
        return data


def send(protocol: Any, status: int, headers: Headers, chunks: Iterable[bytes]) -> None:
    """Streams a reply. One that is not finished breaks the connection, so that it cannot pass for whole."""
    writer, finished = protocol._inner.writer(status, headers), False
    try:
        pieces = (chunk[at : at + SEND_BYTES] for chunk in chunks for at in range(0, len(chunk), SEND_BYTES))
        finished = all(_write(writer, piece) for piece in pieces)
    finally:
        if not finished:
            writer.abort()


def _write(writer: Any, data: bytes) -> bool:
    outcome: SimpleQueue[bool] = SimpleQueue()
    abort = writer.write_bytes(data, lambda: outcome.put(True), lambda: outcome.put(False))
    try:
        # With no handle, the write was settled at once, and only a failure is sure to call back.
        return outcome.get(timeout=SEND_TIMEOUT_SECONDS) if abort else outcome.empty() or outcome.get()
    except Empty:
        abort()
        return False
