from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import IntegrityError, OperationalError

from aioq_common.batching import Batched
from tests.support.services import wait_until


def run_while_a_write_is_slow(failure, faulty=3):
    """Job 0 is being written while jobs 1 to 4 arrive. Any write that holds the faulty job fails."""
    release, attempts = Event(), []

    def write(jobs):
        attempts.append(sorted(jobs))
        release.wait()
        if failure and faulty in jobs:
            raise failure
        return [-job for job in jobs]

    batched = Batched(write)
    with ThreadPoolExecutor(5) as pool:
        calls = [pool.submit(batched, 0)]
        wait_until(lambda: attempts, "the first write")
        calls += [pool.submit(batched, job) for job in range(1, 5)]
        wait_until(lambda: len(batched.waiting) == 4, "the others to wait")
        assert not any(call.done() for call in calls)
        release.set()
    assert batched(9) == -9
    assert all(call.exception() or call.result() == -job for job, call in enumerate(calls))
    return attempts, [job for job, call in enumerate(calls) if call.exception()]


def test_jobs_that_wait_share_the_next_write():
    assert run_while_a_write_is_slow(None) == ([[0], [1, 2, 3, 4], [9]], [])


@pytest.mark.parametrize(
    ("failure", "failed"), [(IntegrityError(), [3]), (ValueError(), [3]), (OperationalError(), [1, 2, 3, 4])]
)
def test_a_conflict_fails_its_own_job_and_an_outage_fails_all(failure, failed):
    assert run_while_a_write_is_slow(failure)[1] == failed


def test_an_outage_fails_those_in_line_at_once_but_no_later_job():
    assert run_while_a_write_is_slow(OperationalError(), faulty=0) == ([[0], [9]], [0, 1, 2, 3, 4])


def test_a_write_that_passes_its_turn_lets_the_next_begin_but_returns_only_when_it_ends():
    passed, release = Event(), Event()

    def write(jobs):
        if jobs == ["slow"]:
            batched.pass_turn()
            passed.set()
            release.wait(10)
        return jobs

    batched = Batched(write)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(batched, "slow")
        passed.wait(10)
        assert (batched("quick"), slow.done()) == ("quick", False)
        release.set()
    assert (slow.result(), batched("later")) == ("slow", "later")
