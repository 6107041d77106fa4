"""Receiving and sending bytes, for only as long as the client keeps up.

granian's blocking methods cannot time out, so these use the callbacks beneath them.
"""

import time
from collections.abc import Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import Any

from aioq.errors import TimedOut

BODY_TIMEOUT_SECONDS = 30
MIN_BODY_BYTES_PER_SECOND = 8192
SEND_TIMEOUT_SECONDS = 60
SEND_BYTES = 64 * 1024
Headers = list[tuple[str, str]]


def receive(protocol: Any, length: int | None) -> Iterator[bytes]:
    """The body, as it arrives. A silence ends it, and so does a trickle."""
    reader, seconds_left = protocol._inner.reader(), float(BODY_TIMEOUT_SECONDS)
    arrivals: SimpleQueue[tuple[bytes, bool] | None] = SimpleQueue()
    received, ended = 0, False
    # Asking once more, only to hear of the end, would cost each request another switch of threads.
    while not ended and received != length:
        asked = time.monotonic()
        abort = reader.read(lambda data, last: arrivals.put((data, last)), lambda: arrivals.put(None))
        try:
            arrival = arrivals.get(timeout=max(seconds_left, 0))
        except Empty:
            abort()
            arrival = None
        if arrival is None:
            raise TimedOut("The body did not arrive in time, so nothing was done. Send it again.")
        data, ended = arrival
        received += len(data)
        earned = len(data) / MIN_BODY_BYTES_PER_SECOND - (time.monotonic() - asked)
        seconds_left = min(seconds_left + earned, BODY_TIMEOUT_SECONDS)
        yield data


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
