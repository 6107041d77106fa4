"""Checks the signatures of an export's lines on other cores, on the bytes as they are served.

This can only confirm a line. Whatever it is not sure of goes through the full check, which alone makes findings.
"""

import multiprocessing
import os
import re
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from typing import Any

import orjson

from aioq.errors import AioqError
from aioq.formats import records
from aioq.formats.canonical import sha256_hex
from aioq.formats.signatures import signature_fields
from aioq.verification.checks import Keys

# A line, and the hash of its signed message if that is confirmed.
Checked = tuple[bytes, str | None]

# Starting the workers costs about as much as checking this many records.
MIN_RECORDS_FOR_WORKERS = 3000
# More would wait for the process that reads, and take memory.
WORKERS = 2
BATCH_BYTES = 512 * 1024
_SIGNATURE = re.compile(rb',"signature":"([\w-]+)","signatureAlg":"Ed25519","signatureKeyId":"([\w-]+)"}')
# Numbers that orjson may spell otherwise than RFC 8785: very large, very small, with an exponent, or ending in .0.
_UNUSUAL_NUMBER = re.compile(rb"[:,\[][-0-9](?:[0-9]{15}|[0-9.]*+(?:e|(?<=\.0)[,\]}])|0?\.0{6})")


def surely_canonical(message: bytes, parsed: Any) -> bool:
    """Whether the message is the JCS of what it parses to, which also rules out a repeated key. It may miss some."""
    # Only characters from U+E000, which start with these bytes, sort otherwise in UTF-16 than in UTF-8.
    unusual = b"\xee" in message or b"\xef" in message or _UNUSUAL_NUMBER.search(message)
    return not unusual and orjson.dumps(parsed, option=orjson.OPT_SORT_KEYS) == message


def confirmed_sha256(line: bytes, keys: Keys) -> str | None:
    """The hash of a report's or study's signed message, if the line is that message and a signature that holds."""
    end = line.rfind(b',"signature":')
    if end < 0 or not (tail := _SIGNATURE.fullmatch(line, end)):
        return None
    message = line[:end] + b"}"
    try:
        fields = orjson.loads(message)
        if not surely_canonical(message, fields):
            return None
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    if "certId" not in fields or not fields.keys().isdisjoint(records.SIGNATURE_KEYS):
        return None
    fields |= signature_fields(tail[1].decode(), tail[2].decode())
    # A certificate's signature covers only some of its keys.
    if records.document_type(fields) == records.CERTIFICATE or records.signature_fault(fields, keys, message):
        return None
    return sha256_hex(message)


def _confirm_batch(lines: list[bytes], keys: Keys) -> list[str | None]:
    return [confirmed_sha256(line, keys) for line in lines]


def _start_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Ctrl-C reaches the workers too, and the auditor ends them. If it is killed, they must end themselves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _workers(expected: int) -> ProcessPoolExecutor | None:
    if expected < MIN_RECORDS_FOR_WORKERS or (os.cpu_count() or 1) < 2:
        return None
    try:
        # Not forked, since the progress bar has a thread.
        return ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), _start_worker)
    except (OSError, NotImplementedError):
        # Some sandboxes have no semaphores.
        return None


def _batches(lines: Iterator[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    try:
        for line in lines:
            batch.append(line)
            size += len(line)
            if size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except AioqError:
        yield batch
        raise
    yield batch


def checked_lines(lines: Iterator[bytes], current_keys: Callable[[], Keys], expected: int) -> Iterator[Checked]:
    """The lines in order. If reading fails, those that had arrived come before the error."""
    if (workers := _workers(expected)) is None:
        yield from ((line, confirmed_sha256(line, current_keys())) for line in lines)
        return
    pending: deque[tuple[list[bytes], Keys, Future[list[str | None]] | None]] = deque()

    def finished(leave: int) -> Iterator[Checked]:
        while len(pending) > leave:
            batch, keys, hashes = pending.popleft()
            # If a worker has died, its lines and all later ones go through the full check.
            confirmed: list[str | None] = [None] * len(batch)
            if hashes and not hashes.exception():
                confirmed = hashes.result()
            for line, sha256 in zip(batch, confirmed, strict=True):
                # The keys are read again whenever the log has grown, and one may be gone.
                yield line, sha256 if keys == current_keys() else None

    with workers:
        try:
            for batch in _batches(lines):
                keys, hashes = current_keys(), None
                with suppress(BrokenExecutor):
                    hashes = workers.submit(_confirm_batch, batch, keys)
                pending.append((batch, keys, hashes))
                yield from finished(leave=3 * WORKERS)
        except AioqError:
            yield from finished(leave=0)
            raise
        yield from finished(leave=0)
