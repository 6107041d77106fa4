from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial

import pytest
from django.db import IntegrityError, OperationalError

from aioq_common.batching import Batched, run_together
from tests.support.batches import together


def negating(writes, failure=None):
    """Any write that holds job 3 fails."""

    @Batched
    def write(jobs):
        writes.append(jobs)
        if failure and 3 in jobs:
            raise failure
        return [-job for job in jobs]

    return write


def test_calls_that_run_together_share_a_write_and_any_other_has_its_own():
    batched = negating(writes := [])
    calls = together(partial(batched, job) for job in range(1, 5))
    assert ([call.result(0) for call in calls], batched(9)) == ([-1, -2, -3, -4], -9)
    assert writes == [[1, 2, 3, 4], [9]]


@pytest.mark.parametrize(
    ("failure", "failed", "tries"),
    [(IntegrityError(), [3], 5), (ValueError(), [3], 5), (OperationalError(), [1, 2, 3, 4], 1)],
)
def test_a_conflict_fails_its_own_job_and_an_outage_fails_all_at_once(failure, failed, tries):
    batched = negating(writes := [], failure)
    calls = together(partial(batched, job) for job in range(1, 5))
    outcomes = [call.exception(0) or call.result() for call in calls]
    assert outcomes == [failure if job in failed else -job for job in range(1, 5)]
    assert len(writes) == tries


def test_an_outage_is_waited_for_once_even_among_retries_and_other_writes():
    tried, outage = [], OperationalError()

    def write(jobs):
        tried.append(jobs)
        raise ValueError if len(jobs) > 1 else outage

    first, second = Batched(write), Batched(write)
    calls = together(partial(batched, job) for batched in (first, second) for job in (1, 2))
    assert ([call.exception(0) for call in calls], tried) == ([outage] * 4, [[1, 2], [1]])


def test_calls_may_fail_write_twice_or_not_write_without_harm_to_the_others():
    first, second = negating(firsts := []), negating(seconds := [])
    works = [lambda: 1 / 0, lambda: second(first(1)), lambda: "plain", lambda: first(2) / 0, lambda: second(5)]
    outcomes = [type(call.exception(0)) if call.exception(0) else call.result() for call in together(works)]
    assert outcomes == [ZeroDivisionError, 1, "plain", ZeroDivisionError, -5]
    assert (firsts, sorted(job for jobs in seconds for job in jobs)) == ([[1, 2]], [-1, 5])


def test_each_call_keeps_its_own_context():
    batched, request_id = negating([]), ContextVar("request_id")

    def work(job):
        request_id.set(job)
        return batched(job), request_id.get()

    assert [call.result(0) for call in together(partial(work, job) for job in (1, 2))] == [(-1, 1), (-2, 2)]


def test_a_cancelled_call_is_never_begun():
    batched, cancelled = negating(writes := []), Future()
    cancelled.cancel()
    run_together([(partial(batched, 1), cancelled), (partial(batched, 2), Future())])
    assert writes == [[2]]
