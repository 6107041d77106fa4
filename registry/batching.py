"""Lets requests that write at the same moment share one transaction, and so one wait for the disk."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Condition
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError

from aioq.errors import Unavailable

Job = TypeVar("Job")


class Batched(Generic[Job]):
    """A call returns once its job is committed, or raises as it would have alone. Call it outside a transaction.

    `write` stores a list of jobs, all or none. One thread at a time runs it, for all that are waiting.
    """

    def __init__(self, write: Callable[[list[Job]], None]) -> None:
        self.write = write
        self.turn, self.writing = Condition(), False
        self.waiting: list[tuple[Job, Future[None]]] = []

    def __call__(self, job: Job) -> None:
        outcome: Future[None] = Future()
        with self.turn:
            self.waiting.append((job, outcome))
            self.turn.wait_for(lambda: outcome.done() or not self.writing)
            if outcome.done():
                return outcome.result()
            batch, self.waiting, self.writing = self.waiting, [], True
        try:
            self._settle(batch)
        finally:
            with self.turn:
                self.writing = False
                self.turn.notify_all()
        return outcome.result()

    def _settle(self, batch: list[tuple[Job, Future[None]]]) -> None:
        try:
            self.write([job for job, _ in batch])
        except BaseException as error:
            for entry in batch:
                if len(batch) > 1 and not isinstance(error, OperationalError | InterfaceError | Unavailable):
                    # One job is at fault, and must not fail the others.
                    self._settle([entry])
                else:
                    entry[1].set_exception(error)
        else:
            for _, outcome in batch:
                outcome.set_result(None)
