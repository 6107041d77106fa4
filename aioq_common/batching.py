"""Lets requests that write at the same moment share their queries, and one wait for the disk.

Python is also quicker over several jobs in one thread than over one job in each of several.
"""

from collections.abc import Callable, Sequence
from threading import Lock, get_ident
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
_OUTAGE = (OperationalError, InterfaceError)


class _Call(Generic[Job, Outcome]):
    outcome: Outcome

    def __init__(self, job: Job) -> None:
        self.job, self.thread, self.done = job, get_ident(), False
        self.error: BaseException | None = None
        # Its thread sleeps on this until the job is settled, or it is that thread's turn to write.
        self.asleep = Lock()
        self.asleep.acquire()


class Batched(Generic[Job, Outcome]):
    """A call returns once its job is committed, or raises as it would have alone. Call it outside a transaction.

    `write` stores a list of jobs, all or none, and returns the outcome of each. One thread at a time runs it, for
    all that are waiting.
    """

    def __init__(self, write: Callable[[list[Job]], Sequence[Outcome]]) -> None:
        self.write = write
        self.lock = Lock()
        self.writer: _Call[Job, Outcome] | None = None
        self.waiting: list[_Call[Job, Outcome]] = []

    def __call__(self, job: Job) -> Outcome:
        call: _Call[Job, Outcome] = _Call(job)
        with self.lock:
            self.waiting.append(call)
            if not self.writer:
                self._choose_writer()
        call.asleep.acquire()
        if not call.done:
            self._take_turn()
        if call.error:
            raise call.error
        return call.outcome

    def pass_turn(self) -> None:
        """Lets the next batch begin, if it is this thread's turn. `write` may call it before it waits for the disk."""
        with self.lock:
            if self._is_writer():
                self._choose_writer()

    def _is_writer(self) -> bool:
        return self.writer is not None and self.writer.thread == get_ident()

    def _choose_writer(self) -> None:
        self.writer = self.waiting[0] if self.waiting else None
        if self.writer:
            self.writer.asleep.release()

    def _take_turn(self) -> None:
        with self.lock:
            batch, self.waiting = self.waiting, []
        self._settle(batch)
        with self.lock:
            if self._is_writer():
                if isinstance(error := batch[0].error, _OUTAGE):
                    # Those in line have been waiting for the same database. A turn would double their wait.
                    for call in self.waiting:
                        call.error, call.done = error, True
                    batch, self.waiting = batch + self.waiting, []
                self._choose_writer()
        # The first is this thread's own.
        for call in batch[1:]:
            call.asleep.release()

    def _settle(self, batch: list[_Call[Job, Outcome]]) -> None:
        try:
            for call, outcome in zip(batch, self.write([call.job for call in batch]), strict=True):
                call.outcome = outcome
        except BaseException as error:
            for call in batch:
                if len(batch) > 1 and not isinstance(error, _OUTAGE):
                    # One job is at fault, and must not fail the others.
                    self._settle([call])
                else:
                    call.error = error
        for call in batch:
            call.done = True
