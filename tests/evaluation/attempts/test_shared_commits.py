"""Requests that meet in one batch, on the real tables."""

from functools import partial
from unittest.mock import Mock

import pytest

from aioq.errors import AttemptUsed, NotFound
from evaluation.attempts import start, submission
from evaluation.models import Attempt, Submission
from registry.models import Leaf
from tests.support.batches import together
from tests.support.clients import IDENTITY, same_answers

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def batch(monkeypatch):
    """Returns each body's future, and the size of each write."""

    def run(batched, service, bodies):
        monkeypatch.setattr(batched, "write", write := Mock(wraps=batched.write))
        calls = together(partial(service, body) for body in bodies)
        return calls, [len(call.args[0]) for call in write.call_args_list]

    return run


def bodies_for(api, names):
    papers = [api.start(modelName=name) for name in names]
    return [{"attemptId": paper["attemptId"], "answers": same_answers(paper)} for paper in papers]


def test_attempts_share_a_write_and_each_gets_its_own_paper(demo, batch):
    bodies = [IDENTITY | {"modelName": name} for name in "abcd"]
    calls, sizes = batch(start._draw_and_store, start.start_attempt, bodies)
    attempts = [Attempt.objects.get(token=call.result()["attemptId"]) for call in calls]
    assert (sizes, [attempt.model_name for attempt in attempts]) == ([4], list("abcd"))
    assert all(map(start.reproduces, attempts))


def test_an_attempt_on_an_unknown_pack_fails_alone(demo, batch):
    bodies = [IDENTITY, IDENTITY, IDENTITY | {"packId": "unknown"}, IDENTITY]
    calls, _ = batch(start._draw_and_store, start.start_attempt, bodies)
    assert [type(call.exception()) if call.exception() else None for call in calls] == [None, None, NotFound, None]
    assert Attempt.objects.count() == 3


def test_submissions_share_a_commit_and_each_gets_its_own_report(demo, batch):
    calls, sizes = batch(submission._publish, submission.submit, bodies_for(demo, "abcd"))
    reports = [call.result()["scoreReport"] for call in calls]
    assert (sizes, [report["modelName"] for report in reports]) == ([4], list("abcd"))
    for report in reports:
        stored = demo.get(f"/api/certifications/{report['certId']}")
        assert (stored["scoreReport"], stored["verification"]["signatureValid"]) == (report, True)


def test_one_attempt_twice_in_a_batch_gets_one_report_and_leaves_no_gap_in_the_log(demo, batch):
    first, twice, other = bodies_for(demo, "abc")
    before = Leaf.objects.count()
    calls, _ = batch(submission._publish, submission.submit, [first, twice, twice, other])
    assert isinstance(refusal := calls[2].exception(), AttemptUsed)
    assert refusal.extra["certId"] == calls[1].result()["scoreReport"]["certId"]
    assert Submission.objects.count() == 3
    assert sorted(Leaf.objects.values_list("index", flat=True)) == list(range(before + 3))
