"""Scoring a run again whose pool is private. tests/aioq/runner/test_verify_run.py has the rest."""

import pytest

from evaluation.models import Attempt
from itembank.publishing.retirement import retire_items
from tests.aioq.verification.registry_actions import SERVER, later
from tests.support import banks
from tests.support.clients import IDENTITY, OPERATOR, right_answers


@pytest.fixture
def scores(demo, aioq, tmp_path):
    """What `aioq verify` says of a run's scores."""
    paper = demo.start()
    sent = IDENTITY | {"operator": OPERATOR | {"url": None}, "conditions": {}, "answers": right_answers(paper)}
    result = demo.submit(paper, sent["answers"]).json()
    banks.write(tmp_path / "run/1-unadapted", {"paper.json": paper, "submission.json": sent, "result.json": result})

    def checked():
        outcome = aioq("verify", tmp_path / "run", "--server", SERVER, "--json")
        return outcome.code, outcome.json["reports"][0]["checks"][-1]["detail"]

    return checked


def test_a_variant_is_scored_again_once_it_is_retired_and_published(scores, wire):
    retire_items(Attempt.objects.get().served.split()[:2], "Leaked.", "test")
    assert scores()[0] == 0 and "4 of 4 on Gate A and 0 of 6 on Gate B" in scores()[1]
    with later(hours=26):
        assert scores()[0] == 0 and "2 of 6 on Gate B" in scores()[1]
        wire.after = changing("gateb-retired", b"What now?")
        assert scores()[0] == 2 and "not the one that was committed" in scores()[1]


@pytest.mark.parametrize(("path", "text"), [("public.json", b"Sep"), ("gateb-commitment", b"secret-000")])
def test_keys_count_only_if_they_are_the_signed_ones(scores, wire, path, text):
    wire.after = changing(path, text)
    assert scores()[0] == 2 and "The published" in scores()[1]


def changing(path, text):
    def answer(request, response):
        content = response.content.replace(text, b"Ach") if path in request.url.path else response.content
        return type(response)(response.status_code, content=content)

    return answer
