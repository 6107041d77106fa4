"""Runs requests as `serve` does when they arrive at the same moment."""

from concurrent.futures import Future

from aioq_common.batching import run_together


def together(works):
    """The future of each."""
    calls = [(work, Future()) for work in works]
    run_together(calls)
    return [future for _, future in calls]
