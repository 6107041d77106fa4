"""Lets requests that write at the same moment share their queries, and one wait for the disk.

They run as greenlets of one thread. On a thread each, a third of their time would go to handing over Python's lock.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import chain
from typing import Any, Generic, TypeVar

from django.db import InterfaceError, OperationalError
from greenlet import getcurrent, greenlet

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
# A function, and the future that gets its result.
Call = tuple[Callable[[], Any], Future[Any]]
_OUTAGE = (OperationalError, InterfaceError)


class _Member(greenlet):
    """Runs one call after another, since a new greenlet would set up a stack and a cache client for each."""

    def run(self, work: Callable[[], Any], future: Future[Any]) -> None:
        while True:
            _settle(work, future)
            del work, future
            _thread.idle.append(self)
            work, future = _thread.root.switch()


class _Thread(threading.local):
    """A thread's members, and the greenlet that runs them."""

    def __init__(self) -> None:
        self.root = getcurrent()
        self.idle: list[_Member] = []
        self.waiting: dict[Batched[Any, Any], dict[_Member, Any]] = defaultdict(dict)


_thread = _Thread()


class Batched(Generic[Job, Outcome]):
    """A call returns once its job is committed, or raises as it would have alone. Call it outside a transaction.

    `write` stores a list of jobs, all or none, and returns the outcome of each. Only `run_together` gives it several.
    """

    def __init__(self, write: Callable[[list[Job]], Sequence[Outcome]]) -> None:
        self.write = write

    def __call__(self, job: Job) -> Outcome:
        if isinstance(member := getcurrent(), _Member):
            _thread.waiting[self][member] = job
            return _thread.root.switch()
        return self.write([job])[0]


def run_together(calls: Iterable[Call]) -> None:
    """Runs each until it ends or calls a `Batched`, then writes their jobs at once and lets them go on."""
    for work, future in calls:
        if future.set_running_or_notify_cancel():
            (_thread.idle.pop() if _thread.idle else _Member()).switch(work, future)
    while _thread.waiting:
        _write(*_thread.waiting.popitem())


def end_idle_greenlets() -> None:
    """For a thread that may end, after which nothing could free them."""
    while _thread.idle:
        _thread.idle.pop().throw()


def _settle(work: Callable[[], Any], future: Future[Any]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


def _write(batched: Batched[Any, Any], jobs: dict[_Member, Any]) -> None:
    """Hands each member its outcome or its error."""
    tries = [jobs]
    while tries:
        jobs = tries.pop(0)
        try:
            outcomes = zip(jobs, batched.write(list(jobs.values())), strict=True)
            resumes = [partial(member.switch, outcome) for member, outcome in outcomes]
        except _OUTAGE as error:
            # The others wait for the same database, and trying them too would add up the waits.
            members, tries = list(chain(jobs, *tries, *_thread.waiting.values())), []
            _thread.waiting.clear()
            resumes = [partial(member.throw, error) for member in members]
        except BaseException as error:
            if len(jobs) > 1:
                # One job is at fault, and must not fail the others.
                tries = [{member: job} for member, job in jobs.items()]
                continue
            resumes = [partial(member.throw, error) for member in jobs]
        for resume in resumes:
            resume()
