"""Lets requests that write at the same moment share their queries, and one wait for the disk.

Python is also quicker over several jobs in one thread than over one job in each of several.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Condition, get_ident
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
_OUTAGE = (OperationalError, InterfaceError)


class Batched(Generic[Job, Outcome]):
    """A call returns once its job is committed, or raises as it would have alone. Call it outside a transaction.

    `write` stores a list of jobs, all or none, and returns the outcome of each. One thread at a time runs it, for
    all that are waiting.
    """

    def __init__(self, write: Callable[[list[Job]], Sequence[Outcome]]) -> None:
        self.write = write
        self.turn = Condition()
        # The id of the thread whose turn it is.
        self.writer: int | None = None
        self.waiting: dict[Future[Outcome], Job] = {}

    def __call__(self, job: Job) -> Outcome:
        future: Future[Outcome] = Future()
        if batch := self._join(future, job):
            self._write(batch)
            self.pass_turn(future.exception())
        return future.result()

    def _join(self, future: Future[Outcome], job: Job) -> dict[Future[Outcome], Job]:
        """The first to join a batch waits for its turn, and gets the batch to write. The others get nothing."""
        with self.turn:
            self.waiting[future] = job
            if len(self.waiting) > 1:
                return {}
            self.turn.wait_for(lambda: self.writer is None or future.done())
            if future.done():
                return {}
            batch, self.waiting, self.writer = self.waiting, {}, get_ident()
            return batch

    def pass_turn(self, error: BaseException | None = None) -> None:
        """Lets the next batch begin, if it is this thread's turn. `write` may call it before it waits for the disk."""
        with self.turn:
            if self.writer != get_ident():
                return
            if isinstance(error, _OUTAGE):
                # Those in line have been waiting for the same database. A turn would double their wait.
                for future in self.waiting:
                    future.set_exception(error)
                self.waiting = {}
            self.writer = None
            self.turn.notify_all()

    def _write(self, batch: dict[Future[Outcome], Job]) -> None:
        try:
            outcomes = dict(zip(batch, self.write(list(batch.values())), strict=True))
        except BaseException as error:
            for future, job in batch.items():
                if len(batch) > 1 and not isinstance(error, _OUTAGE):
                    # One job is at fault, and must not fail the others.
                    self._write({future: job})
                else:
                    future.set_exception(error)
        else:
            for future, outcome in outcomes.items():
                future.set_result(outcome)
