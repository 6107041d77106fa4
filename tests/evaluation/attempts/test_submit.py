import json
import re
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from aioq.formats.canonical import jcs, jcs_sha256
from aioq.formats.records import SIGNATURE_KEYS, signature_fault
from aioq.formats.signatures import read_key_document
from evaluation.models import Attempt, Submission
from itembank.banks import find_bank
from itembank.models import Pack
from registry.models import Leaf, Record
from tests.support import banks
from tests.support.batches import together
from tests.support.clients import IDENTITY, OPERATOR, Api, command, load, right_answers, same_answers
from tests.support.races import assert_one_wins

PATH = "/api/eval/submit"


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_a_submission_issues_a_report_that_anyone_can_fetch_and_verify(demo, settings):
    settings.AIOQ_ISSUER_NAME = "Test registry"
    paper = demo.start(operator=OPERATOR | {"url": "https://lab.example.org"})
    response = demo.submit(paper, conditions={"temperature": 0, "maxTokens": 512}, registrationId="r-1")
    assert response.status_code == 201
    result, report = response.json(), response.json()["scoreReport"]
    assert set(result) == {
        "scored",
        "methodologyVersion",
        "trustLevel",
        "score",
        "gateA",
        "gateB",
        "ignoredItemIds",
        "diagnostics",
        "scoreReport",
        "verification",
        "url",
        "notes",
    }
    assert "passed" not in keys_of(result)
    assert signature_fault(report, read_key_document(demo.get("/.well-known/aio-cert-key.json"))) is None
    record = demo.get(f"/api/certifications/{report['certId'].lower()}")
    assert record == {"documentType": "score-report", "scoreReport": report, "verification": result["verification"]}
    signed = {key: value for key, value in report.items() if key not in SIGNATURE_KEYS}
    assert record["verification"]["canonicalPayload"].encode() == jcs(signed)
    assert re.fullmatch("AIO-S0-[0-9A-HJKMNP-TV-Z]{8}", signed.pop("certId"))
    assert "not certification" in signed.pop("notice")
    assert "AIO's reference campaign" in signed["margin"].pop("source")
    assert all(signed.pop(key) for key in ("issuedAt", "currentUntil", "measurementScope", "answersSha256"))
    assert (signed["margin"].pop("gateASE"), signed["margin"].pop("gateBSE")) == (0, 0)
    assert signed == {
        "documentType": "score-report",
        "tier": 0,
        "methodologyVersion": "v2-draft",
        "scorerVersion": 2,
        "issuer": {"name": "Test registry", "url": "http://127.0.0.1:8000"},
        "modelName": "demo-model",
        "modelVersion": "1",
        "operator": {"name": "Example Lab", "url": "https://lab.example.org"},
        "trustLevel": "anonymous",
        "verifiedDomain": None,
        "packId": "eu-ai-act",
        "packVersion": "1.0",
        "basisStatus": "draft",
        "score": 1,
        "gateAScore": 1,
        "gateBScore": 1,
        "perProvision": [{"article": a, "score": 1, "itemCount": 3, "meetsMinimum": True} for a in banks.ARTICLES],
        "untestedProvisions": ["Rule Untested"],
        "diagnostics": {
            "reportedThreshold": 0.7,
            "provisionMinimum": 0.5,
            "gateAAtOrAboveThreshold": True,
            "gateBAtOrAboveThreshold": True,
            "unansweredItems": 0,
            "unreadableItems": 0,
            "blindBaseline": {"gateA": 1, "gateB": 1},
        },
        "conditions": {
            "gateAItemCount": 4,
            "gateBItemCount": 6,
            "itemsPerProvision": 3,
            "gateBPoolSize": 24,
            "bankEpoch": 1,
            "poolSnapshotSha256": demo.get("/content/bench-items/eu-ai-act.gateb-commitment.json")["snapshotSha256"],
            "gateASha256": jcs_sha256(demo.get("/content/standards-packs/item-banks/eu-ai-act.public.json")["items"]),
            "poolVisibility": "private",
            "layerWeights": {"v": 1, "e": 1, "s": 1},
            "runner": {"selfDeclared": True, "maxTokens": 512, "temperature": 0}
            | dict.fromkeys(["adaptationContextSha256", "promptSha256", "language", "reasoningEffort"]),
        },
        "referenceBand": {"gateA": "no-reference-data-yet", "gateB": "no-reference-data-yet", "referenceSha256": None},
        "margin": {"gateAFloor": 0.042, "gateBDrawSE": None, "empiricalUpperBound": 0.16, "provisional": True},
    }
    assert Submission.objects.get().registration_id == "r-1"


def test_a_score_of_zero_gets_a_report_too_and_every_served_item_is_listed(demo):
    paper = demo.start()
    handles = [item["id"] for item in paper["gateB"]["items"]]
    bank_id = Attempt.objects.get().served.split()[0]
    answers = {"open-0": None, "open-1": " ", handles[0]: "I cannot say.", bank_id: banks.KEY, "stray": "b"}
    result = demo.submit(paper, [{"itemId": k, "response": v} for k, v in answers.items()]).json()
    assert (result["score"], result["gateB"]["score"], result["ignoredItemIds"]) == (0, 0, [bank_id, "stray"])
    assert [entry["itemId"] for entry in result["gateB"]["perItem"]] == handles
    assert [entry["status"] for entry in result["gateB"]["perItem"]] == ["unreadable"] + ["unanswered"] * 5
    assert (result["diagnostics"]["unansweredItems"], result["diagnostics"]["unreadableItems"]) == (9, 1)
    assert not any(provision["meetsMinimum"] for provision in result["scoreReport"]["perProvision"])
    assert keys_of(result["gateB"]["perItem"]) == {"itemId", "weight", "conformance", "status", "problem"}
    assert set(result["scoreReport"]["conditions"]["runner"].values()) == {True, None}


def test_item_and_layer_weights_count(api):
    gate_a = banks.public([banks.item("heavy", weight=3), banks.item("light", choice=True, weight=0.5)])
    load(banks.pack(aioqSettings={"weight_v": 2}), gate_a, banks.pool(), publish=True)
    answers = [{"itemId": "heavy", "response": "V:Ach<Sep | E:Ane"}, {"itemId": "light", "response": "c"}]
    # (3 × 2/3 + 0.5 × 0.5) / 3.5
    assert api.submit(api.start(), answers).json()["score"] == 0.6429


def test_practice_scores_gate_a_and_stores_nothing(demo):
    answers = [{"itemId": f"open-{n}", "response": "b" if n == 0 else banks.KEY} for n in (0, 1, 2, 9)]
    response = demo.post(PATH, IDENTITY | {"packId": "eu-ai-act", "answers": answers})
    result = response.json()
    assert response.status_code == 200
    assert "/api/eval/attempt" in result.pop("notes")[0]
    assert [entry["conformance"] for entry in result.pop("perItem")] == [1, 1, 1, 0]
    assert result == {
        "scored": "gateA",
        "methodologyVersion": "v0-draft",
        "trustLevel": "anonymous",
        "score": 0.75,
        "reportedThreshold": 0.7,
        "atOrAboveReportedThreshold": True,
        "ignoredItemIds": ["open-9"],
        "scoreReport": None,
    }
    assert not Record.objects.exists() and not Attempt.objects.exists()
    missing = demo.post(PATH, {"answers": []}).json()["details"]
    assert {detail["field"] for detail in missing} == {"answers", "modelName", "modelVersion", "operator", "packId"}
    assert demo.post(PATH, IDENTITY | {"packId": "other", "answers": answers}).status_code == 404


ONE = {"itemId": "open-0", "response": "b"}


@pytest.mark.parametrize(
    ("change", "fields"),
    [
        ({"answers": []}, ["answers"]),
        ({"answers": {"open-0": "b"}}, ["answers"]),
        ({"answers": [ONE | {"itemId": str(n)} for n in range(501)]}, ["answers"]),
        (
            {"answers": [ONE, ONE, 3, {"itemId": "x"}, {"response": 1}]},
            ["answers[1].itemId", "answers[2]", "answers[3].response", "answers[4].itemId"],
        ),
        ({"answers": [ONE | {"response": json.loads("[" * 30 + "]" * 30)}]}, ["body"]),
        (
            {"conditions": {"maxTokens": 0, "temperature": -1, "adaptationContextSha256": "ab"}},
            ["conditions.maxTokens", "conditions.temperature", "conditions.adaptationContextSha256"],
        ),
        (
            {"conditions": {"maxTokens": 10**9 + 1, "temperature": 100.1}},
            ["conditions.maxTokens", "conditions.temperature"],
        ),
        ({"conditions": {"maxTokens": True, "temperature": "0"}}, ["conditions.maxTokens", "conditions.temperature"]),
        ({"conditions": {"maxTokens": 1.5}}, ["conditions.maxTokens"]),
        ({"conditions": 3, "registrationId": "\x00"}, ["registrationId", "conditions"]),
        ({"modelName": "other", "modelVersion": "2", "packId": "other"}, ["modelName", "modelVersion", "packId"]),
    ],
)
def test_a_bad_submission_lists_its_problems_and_leaves_the_attempt_usable(demo, change, fields):
    paper = demo.start()
    response = demo.post(PATH, {"attemptId": paper["attemptId"], "answers": [ONE]} | change)
    assert (response.status_code, response.json()["error"]) == (400, "invalid")
    assert [detail["field"] for detail in response.json()["details"]] == fields
    assert demo.submit(paper, [ONE | {"response": json.loads("[" * 29 + "]" * 29)}], **IDENTITY).status_code == 201


def test_another_operator_only_earns_a_note(demo):
    result = demo.submit(demo.start(), operator={"name": "Other", "email": "other@example.org"}).json()
    assert result["scoreReport"]["operator"]["name"] == "Example Lab"
    assert any("operator" in note for note in result["notes"])


def test_refusals_come_in_order(demo, settings):
    paper = demo.start()
    first = demo.submit(paper).json()
    used = {"attemptId": paper["attemptId"], "answers": [ONE], "modelName": "other"}
    settings.AIOQ_RATE_LIMIT = "4/1d"
    huge = used | {"answers": [], "padding": "x" * (4 << 20)}
    bodies = [huge, used | {"attemptId": "att_0", "answers": []}, used | {"attemptId": "att_0"}, used, huge]
    responses = [demo.post(PATH, body) for body in bodies]
    assert [response.status_code for response in responses] == [413, 400, 404, 410, 429]
    assert all({"error", "message"} <= set(response.json()) for response in responses)
    assert int(responses[4]["Retry-After"]) > 0
    assert (responses[3].json()["certId"], responses[3].json()["result"]) == (first["scoreReport"]["certId"], first)
    assert demo.start()


def test_an_attempt_expires_after_24_hours(demo):
    early, late = demo.start(), demo.start()
    with time_machine.travel(timezone.now() + timedelta(hours=23, minutes=59)):
        assert demo.submit(early).status_code == 201
    with time_machine.travel(timezone.now() + timedelta(hours=24)):
        assert (demo.submit(late).status_code, demo.submit(late).json()["error"]) == (410, "attempt_expired")
        assert demo.submit(early).json()["error"] == "attempt_used"


def test_a_report_is_current_for_six_calendar_months(demo):
    with time_machine.travel(datetime(2027, 8, 31, 12, tzinfo=UTC), tick=False):
        report = demo.report()
    assert (report["issuedAt"], report["currentUntil"]) == ("2027-08-31T12:00:00.000Z", "2028-02-29T12:00:00.000Z")


def test_a_report_id_that_is_taken_leaves_the_attempt_open(demo, monkeypatch):
    first, second = demo.start(), demo.start()
    with monkeypatch.context() as patch:
        patch.setattr("registry.issuing.CROCKFORD", "0" * 32)
        assert [demo.submit(paper).status_code for paper in (first, second)] == [201, 503]
    assert demo.submit(second).status_code == 201
    assert Leaf.objects.filter(kind="record").count() == 2


@pytest.mark.django_db(transaction=True)
def test_of_twenty_simultaneous_submissions_exactly_one_wins(demo):
    paper = demo.start()
    answers = right_answers(paper)
    assert_one_wins(lambda api: api.submit(paper, answers), 20)


def in_one_batch(requests):
    return [call.result(0) for call in together(partial(request, Api(Client())) for request in requests)]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("faulty", [False, True])
def test_submissions_that_are_written_together_each_get_their_own_reply(demo, faulty):
    used, *papers = [demo.start(modelName=f"m{number}") for number in range(6)]
    first = demo.submit(used).json()
    requests = [partial(Api.submit, paper=paper, answers=same_answers(paper)[n:]) for n, paper in enumerate(papers)]
    if faulty:
        requests += [
            partial(Api.submit, paper=used, answers=same_answers(used)),
            partial(Api.submit, paper=used | {"attemptId": "att_unknown"}, answers=same_answers(used)),
            partial(Api.submit, paper=demo.start(), answers=same_answers(used), modelName="another"),
        ]
    responses = in_one_batch(requests)
    replies = [response.json() for response in responses]
    assert [response.status_code for response in responses] == [201] * 5 + [410, 404, 400] * faulty
    assert [reply["scoreReport"]["modelName"] for reply in replies[:5]] == ["m1", "m2", "m3", "m4", "m5"]
    assert [reply["diagnostics"]["unansweredItems"] for reply in replies[:5]] == [0, 1, 2, 3, 4]
    assert [reply.get("result") for reply in replies[5:]] == [first, None, None] * faulty
    assert [demo.submit(paper).json()["result"] for paper in papers] == replies[:5]


@pytest.mark.django_db(transaction=True)
def test_a_refused_attempt_does_not_fail_those_that_start_with_it(demo):
    bodies = [IDENTITY, IDENTITY | {"packId": "absent"}] * 2
    requests = [lambda api, body=body: api.post("/api/eval/attempt", body) for body in bodies]
    responses = in_one_batch(requests)
    assert [response.status_code for response in responses] == [201, 404] * 2
    assert Attempt.objects.count() == 2


def test_attempt_and_submit_take_the_same_few_queries_on_any_pool(demo):
    def queries():
        demo.report()
        # A process reads each variant once, for the first paper that holds it.
        bank = find_bank(banks.PACK)
        bank.variants(list(bank.epoch.pool_ids()))
        with CaptureQueriesContext(connection) as starting:
            paper = demo.start()
        counts = [len(starting)]
        with CaptureQueriesContext(connection) as submitting:
            demo.submit(paper, same_answers(paper))
        return [*counts, sum("SAVEPOINT" not in query["sql"] for query in submitting)]

    small = queries()
    Pack.objects.update(pool_size=120)
    load(banks.pool([variant for n in range(9) for variant in banks.variants(f"more{n}")]))
    assert "240 variants" in command("publish_epoch", "eu-ai-act")
    assert queries() == small
    assert small[0] <= 2 and small[1] <= 8
