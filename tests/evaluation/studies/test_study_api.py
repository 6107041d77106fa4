"""Starting and submitting a study, and the record that it leaves."""

import csv
import json
from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from aioq.errors import NotFound
from aioq.formats.canonical import jcs_sha256
from evaluation.attempts.start import gate_b_of
from evaluation.models import Attempt
from evaluation.references.building import build_reference
from registry.models import Record
from registry.withdrawal import withdraw_record
from tests.support import banks
from tests.support.clients import IDENTITY, command, load, right_answers, same_answers
from tests.support.races import assert_one_wins
from tests.support.studies import (
    ARMS,
    START,
    SUBMIT,
    new_study,
    post_study,
    start_study,
    study_body,
    submit_study,
    verified_token,
)


def fields(response, status=400):
    assert response.status_code == status, response.content
    return [detail["field"] for detail in response.json()["details"]]


def test_the_paper_is_a_default_pool_whole_under_new_handles(demo):
    paper, other = start_study(demo), start_study(demo)
    assert paper.keys() == demo.start().keys()
    assert (paper["gateB"]["count"], paper["gateB"]["perProvision"]) == (24, 12)
    assert paper["submitTo"].endswith(SUBMIT)
    served = [attempt.served.split() for attempt in Attempt.objects.filter(arms=2)]
    assert sorted(served[0]) == sorted(served[1]) == [variant["id"] for variant in banks.variants()]
    assert served[0] != served[1]
    assert not {item["id"] for item in paper["gateB"]["items"]} & {item["id"] for item in other["gateB"]["items"]}
    assert "Reproduced" in command("reproduce_attempt", paper["attemptId"])


def test_a_larger_pool_gives_twelve_of_each_provision(api):
    pool = banks.pool(banks.variants() + banks.variants("more"))
    load(banks.pack(aioqSettings={"pool_size": 24}), banks.public(), pool, publish=True)
    study = new_study(api)
    assert Counter(q.article for q in gate_b_of(Attempt.objects.get()).values()) == dict.fromkeys(banks.ARTICLES, 12)
    assert (study["conditions"]["gateBPoolSize"], study["conditions"]["gateBItemCount"]) == (48, 24)


def test_two_arms_are_scored_and_compared(demo):
    paper = start_study(demo)
    body = study_body(paper, "b", None)
    body["arms"][1]["conditions"] = {"temperature": 0, "adaptationContextSha256": "A" * 64}
    result = demo.post(SUBMIT, body).json()
    assert result.keys() == {"study", "gateA", "verification", "url"}
    study = result["study"]
    first, second = study["arms"]
    assert study["certId"].startswith("STUDY-") and study["documentType"] == "study"
    assert "runner" not in study["conditions"] and "passed" not in json.dumps(study)
    assert [{name: arm[name] for name in ARMS[0]} for arm in study["arms"]] == ARMS
    # "b" is right for the 8 choices among 24 variants, and unreadable for the rest: the SE is √(2/9 / 23).
    assert first["gateB"] == {"score": 0.3333, "standardError": 0.0983, "itemCount": 24, "low": 0.1367, "high": 0.5299}
    assert second["gateB"] == {"score": 1, "standardError": 0, "itemCount": 24, "low": 0.875, "high": 1}
    assert (first["unreadableItems"], second["unreadableItems"]) == (19, 0)
    assert (first["runner"]["temperature"], second["runner"]["temperature"]) == (None, 0)
    assert second["runner"]["adaptationContextSha256"] == "a" * 64
    assert first["answersSha256"] == jcs_sha256(sorted(same_answers(paper), key=lambda answer: answer["itemId"]))
    names = ("delta", "standardError", "itemCount", "low", "high", "verdict")
    gates = {gate: tuple(map(study["difference"][gate].get, names)) for gate in ("gateA", "gateB")}
    assert gates == {
        "gateA": (0.75, 0.25, 4, 0, 1, "not-shown"),
        "gateB": (0.6667, 0.0983, 24, 0.4701, 0.8633, "higher"),
    }
    # 3.5 standard errors of 0.1421.
    assert [(each["article"], each["low"]) for each in study["difference"]["perProvision"]] == [
        (article, 0.1694) for article in banks.ARTICLES
    ]
    assert [[item["conformance"] for item in arm] for arm in result["gateA"]] == [[1, 0, 0, 0], [1, 1, 1, 1]]


def test_one_arm_has_no_difference(demo):
    result = submit_study(demo, start_study(demo, arms=ARMS[:1]), None)
    assert "difference" not in result["study"] and len(result["gateA"]) == 1
    assert result["study"]["arms"][0]["modelName"] == "first-model"


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        *(({"arms": arms}, "arms") for arms in ([], ARMS * 2, ARMS[0], "two", None)),
        ({"arms": [ARMS[0], {"modelName": "m"}]}, "arms[1].modelVersion"),
        ({"arms": [ARMS[0], 7]}, "arms[1]"),
        ({"arms": [{"modelName": "by operator@example.org", "modelVersion": "1"}, ARMS[1]]}, "arms[0].modelName"),
        ({"sealed": "perhaps"}, "sealed"),
    ],
)
def test_a_wrong_start_names_its_field(demo, changes, field):
    assert fields(post_study(demo, **changes)) == [field]
    assert not Attempt.objects.exists()


def test_a_refusal_leaves_the_study_open(demo):
    paper = start_study(demo)
    answers, body = right_answers(paper), study_body(paper, None, None)
    unserved = [{"itemId": str(n), "response": "a"} for n in range(501)]
    swapped = body | {"arms": [body["arms"][0] | {"modelName": "second-model"}, body["arms"][1]]}
    assert fields(demo.post(SUBMIT, study_body(paper, answers))) == ["arms"]
    assert fields(demo.post(SUBMIT, study_body(paper, answers, []))) == ["arms[1].answers"]
    assert fields(demo.post(SUBMIT, study_body(paper, answers, unserved))) == ["arms[1].answers"]
    assert fields(demo.post(SUBMIT, study_body(paper, answers, answers[:1] * 2))) == ["arms[1].answers[1].itemId"]
    assert fields(demo.post(SUBMIT, swapped)) == ["arms[0].modelName"]
    assert fields(demo.post(SUBMIT, body | {"packId": "another-pack"})) == ["packId"]
    assert demo.post(SUBMIT, body | {"attemptId": "att_unknown"}).status_code == 404
    assert post_study(demo, packId="no-such-pack").status_code == 404
    assert demo.post(SUBMIT, body).status_code == 201


def test_a_submission_may_answer_each_item_of_a_paper_of_over_500(api):
    articles = [f"Rule {number}" for number in range(42)]
    public = banks.public([banks.item("open", articles[0])])
    load(banks.pack(articles=articles), public, banks.pool(banks.variants(articles=articles)), publish=True)
    assert new_study(api)["arms"][1]["gateB"]["itemCount"] == 504


def test_neither_submit_takes_the_others_id(demo):
    study, attempt = start_study(demo), demo.start()
    for _ in ("open", "used"):
        assert fields(demo.submit(study)) == ["attemptId"]
        assert fields(demo.post(SUBMIT, study_body(attempt, None))) == ["attemptId"]
        demo.submit(attempt)
        demo.post(SUBMIT, study_body(study, None, None))
    assert Record.objects.count() == 2


def test_a_used_study_repeats_its_reply_until_it_is_hidden_and_an_old_one_expires(demo):
    paper, late = start_study(demo), start_study(demo)
    result, again = submit_study(demo, paper, "b", None), study_body(paper, "a", "a")
    reply, cert_id = demo.post(SUBMIT, again), result["study"]["certId"]
    assert (reply.status_code, reply.json()["certId"], reply.json()["result"]) == (410, cert_id, result)
    withdraw_record(cert_id, "Abuse.", "test", hide=True)
    assert demo.post(SUBMIT, again).json()["result"].keys() == {"certId", "documentType", "sha256", "withdrawal"}
    with time_machine.travel(timezone.now() + timedelta(hours=24)):
        assert demo.post(SUBMIT, study_body(late, "a", "a")).json()["error"] == "attempt_expired"


@pytest.mark.parametrize(("rate", "studies", "attempts"), [("10/d", 1, 6), ("8/d", 2, 0), ("3/d", 1, 0)])
def test_a_study_uses_four_attempts_or_all(demo, settings, rate, studies, attempts):
    settings.AIOQ_RATE_LIMIT = rate
    assert [post_study(demo).status_code for _ in range(studies)] == [201] * studies
    statuses = [demo.post("/api/eval/attempt", IDENTITY).status_code for _ in range(attempts + 1)]
    assert statuses == [201] * attempts + [429]
    assert post_study(demo).status_code == 429


@pytest.mark.django_db(transaction=True)
def test_of_simultaneous_submissions_one_wins(demo):
    body = study_body(start_study(demo), "b", None)
    assert_one_wins(lambda api: api.post(SUBMIT, body), 12)


def test_a_paper_of_108_takes_as_many_queries_as_one_of_28(starter):
    def queries(pack):
        new_study(starter, packId=pack)
        with CaptureQueriesContext(connection) as starting:
            paper = start_study(starter, packId=pack)
        with CaptureQueriesContext(connection) as submitting:
            submit_study(starter, paper, "a", "b")
        return len(starting), len(submitting)

    articles = [f"Rule {number}" for number in range(8)]
    counts = []
    for pack, provisions, gate_a in (("small", articles[:2], 4), ("large", articles, 12)):
        public = banks.public([banks.item(f"{pack}-open-{n}", provisions[0]) for n in range(gate_a)])
        pool = banks.pool(banks.variants(pack, provisions))
        load(banks.pack(articles=provisions, id=pack), public | {"packId": pack}, pool | {"packId": pack}, publish=True)
        counts.append(queries(pack))
    assert counts[0] == counts[1] and max(counts[0]) <= 10, counts


def test_a_study_is_listed_served_and_withdrawn_as_a_report_is(demo):
    token = verified_token()
    demo.report()
    study = new_study(demo, token)
    cert_id, text = study["certId"], lambda path: demo.client.get(path).getvalue().decode()
    record = demo.get(f"/api/certifications/{cert_id.lower()}")
    assert (record["study"], record["verification"]["signatureValid"]) == (study, True)
    assert demo.get(f"/api/certifications/{cert_id}/bundle.json")["record"] == record
    for query in ({"documentType": "study"}, {"q": "second-model", "status": "current"}, {"domain": "example.org"}):
        (listed,) = demo.get("/api/certifications/registry", **query)["results"]
        assert [listed[name] for name in ("certId", "modelName", "score")] == [cert_id, "second-model", 1]
    assert len(demo.get("/api/certifications/registry", documentType="score-report")["results"]) == 1
    assert json.loads(text("/api/certifications/registry.jsonl").splitlines()[0]) == study
    assert next(csv.DictReader(text("/api/certifications/registry.csv").splitlines()))["modelName"] == "second-model"
    assert "Study, Gate B difference +" in text(f"/api/certifications/{cert_id}/badge.svg")
    assert "Study: second-model 2" in text("/registry/feed.atom")
    assert "first-model" in text(f"/registry/{cert_id}") and cert_id in text("/registry")
    assert demo.get("/api/certifications/compare", a=cert_id, b=cert_id)["gateB"]["verdict"] == "not-comparable"
    (own,) = demo.client.get("/api/me/certifications", headers={"Authorization": f"Bearer {token}"}).json()["results"]
    assert (own["documentType"], own["report"]) == ("study", listed)
    with time_machine.travel(timezone.now() + timedelta(days=190)):
        assert len(demo.get("/api/certifications/registry", documentType="study", status="outdated")["results"]) == 1
    withdraw_record(cert_id, "Abuse.", "test", hide=True)
    for path in (f"/registry/{cert_id}", "/registry", "/registry/feed.atom", "/api/certifications/registry.jsonl"):
        assert cert_id in text(path) and "first-model" not in text(path) and "second-model" not in text(path)


def test_a_study_is_no_part_of_a_reference(demo):
    with pytest.raises(NotFound, match="not a score report"):
        build_reference(banks.PACK, [new_study(demo)["certId"] for _ in range(3)], [], "test")


def test_both_endpoints_describe_their_bodies(api):
    assert api.get(START)["body"]["arms"][0].keys() == {"modelName", "modelVersion"}
    assert "answers" in api.get(SUBMIT)["body"]["arms"][0]
