import re

import pytest

from evaluation.models import Attempt
from evaluation.studies.submission import study_paper
from itembank.banks import load_bank
from registry.views.findings import difference
from tests.support.clients import right_answers
from tests.support.sample_registry import words
from tests.support.studies import ARMS, SUBMIT, load_sealed_pack, start_study, study_body, verified_token

FIRST, SECOND = ARMS
CONTEXT = {"adaptationContextSha256": "a" * 64}


def publish(api, arms, answers, conditions=None, token=None, **changes):
    paper = start_study(api, token, arms=arms, **changes)
    body = study_body(paper, *(answers(paper) if callable(answers) else answers))
    body["arms"][-1]["conditions"] = conditions
    return api.post(SUBMIT, body).json()["study"]


def page_of(api, study):
    return words(api.client.get(f"/registry/{study['certId']}"))


def headline(api, study):
    return page_of(api, study).partition(" A score says")[0]


@pytest.mark.parametrize(
    ("arms", "answers", "conditions", "sentence"),
    [
        ([FIRST], [None], None, "On Gate B, first-model 1 scored 1.00, between 0.# and 1.00."),
        (ARMS, ["", None], None, "second-model 2 scored 1.00 higher than first-model 1, between 0.# and 1.00."),
        (ARMS, [None, ""], CONTEXT, "2 with added context scored 1.00 lower than first-model 1, between 0.# and 1.00."),
        (ARMS, ["b", "b"], None, "shown: second-model 2 could be from 0.# lower to 0.# higher than first-model 1."),
        ([FIRST] * 2, ["", None], CONTEXT, "context, the score on Gate B was 1.00 higher, between 0.# and 1.00."),
        ([FIRST] * 2, ["b", "b"], CONTEXT, "with added context, the score could be from 0.# lower to 0.# higher."),
        ([FIRST] * 2, [None, ""], None, "second run scored 1.00 lower than its first, between 0.# and 1.00."),
        ([FIRST] * 2, ["b", "b"], None, "second run could be from 0.# lower to 0.# higher than its first."),
    ],
)  # fmt: skip
def test_a_study_leads_with_one_sentence(demo, arms, answers, conditions, sentence):
    study = publish(demo, arms, answers, conditions)
    assert re.search(re.escape(sentence).replace(r"\#", r"\d\d") + "$", headline(demo, study))
    assert ("does not mean “no difference”" in page_of(demo, study)) == (len(arms) == 2)
    assert all(provision["article"] in page_of(demo, study) for provision in study["arms"][0]["perProvision"])


def test_a_bound_near_zero_keeps_the_places_that_give_its_verdict():
    near = difference({"delta": -0.0512, "low": -0.1012, "high": -0.0012, "verdict": "lower"})
    assert (near["least"], near["most"], near["high"]) == ("0.0012", "0.1012", "−0.0012")
    clear = difference({"delta": 0.085, "low": 0.035, "high": 0.135, "verdict": "higher"})
    assert (clear["delta"], clear["least"], clear["most"]) == ("+0.09", "0.04", "0.14")


def test_a_sealed_study_leads_with_that_score_and_shows_its_gap_beside_the_operators_reports(api):
    load_sealed_pack()
    token = verified_token()
    own, strangers = api.report(token=token, **FIRST), api.report(**FIRST)

    def learned(paper):
        attempt = Attempt.objects.get(token=paper["attemptId"])
        items = study_paper(attempt, load_bank(attempt.epoch_id)).items
        return [each for each in right_answers(paper) if items[each["itemId"]].part != "sealed"], None

    study = publish(api, ARMS, learned, token=token, sealed=True)
    assert "On the sealed pool, second-model 2 scored 1.00 higher than first-model 1" in headline(api, study)
    html = api.client.get(f"/registry/{study['certId']}").content.decode()
    gaps = html.partition('id="sealed"')[2].partition("</section>")[0]
    assert own["certId"] in gaps and strangers["certId"] not in html and "cheat" not in html
    assert "1.00 higher</strong> than the sealed one" in gaps and "may be harder" in gaps and "No gap was shown" in gaps
    assert "Sealed difference +1.00" in words(api.client.get(f"/api/certifications/{study['certId']}/badge.svg"))
    assert "Study: second-model 2 against first-model 1" in words(api.client.get("/registry/feed.atom"))
    assert "Sealed: 1.00 higher than first-model 1" in words(api.client.get("/registry"))


def test_where_one_paper_cannot_tell_a_study_is_offered(client, demo):
    a, b = (demo.report()["certId"] for _ in "ab")
    assert "cannot tell, a study may" in words(client.get("/compare", {"a": a, "b": b}))
    assert b'href="/en/certification#studies"' in client.get(f"/registry/{a}").content
    assert b'<section id="studies">' in client.get("/en/certification").content
