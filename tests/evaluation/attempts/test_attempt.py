import json
import re
from datetime import datetime, timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from evaluation.models import Attempt
from tests.support import banks
from tests.support.clients import IDENTITY, OPERATOR, command, load

PATH = "/api/eval/attempt"


def fields(response):
    assert response.status_code == 400, response.content
    return sorted(detail["field"] for detail in response.json()["details"])


def test_the_starter_paper_has_both_gates_and_only_allowed_keys(starter):
    paper = starter.start()
    assert set(paper) == {
        "attemptId",
        "expiresAt",
        "packId",
        "packVersion",
        "gateA",
        "gateB",
        "answerFormats",
        "submitTo",
    }
    assert (paper["packId"], paper["packVersion"]) == ("eu-ai-act", "0.0.2")
    assert (paper["gateA"]["count"], paper["gateB"]["count"], paper["gateB"]["perProvision"]) == (12, 24, 3)
    assert len(paper["gateB"]["provisions"]) == 8
    shared = {"id", "scenario", "question", "responseFormat", "weight"}
    assert all(set(item) - {"options"} == shared | {"packId", "article"} for item in paper["gateA"]["items"])
    assert all(set(item) - {"options"} == shared for item in paper["gateB"]["items"])
    assert paper["gateA"]["items"] == starter.get("/api/eval/items")["items"]
    left = datetime.fromisoformat(paper["expiresAt"]) - timezone.now()
    assert timedelta(hours=23, minutes=59) < left <= timedelta(hours=24)


def test_handles_and_ids_are_new_in_every_attempt(demo):
    papers = [demo.start() for _ in range(5)]
    handles = [item["id"] for paper in papers for item in paper["gateB"]["items"]]
    assert len(set(handles)) == 30
    assert all(re.fullmatch("h_[0-9a-f]{16}", handle) for handle in handles)
    assert len({paper["attemptId"] for paper in papers}) == 5
    assert re.fullmatch("att_[0-9a-f]{32}", papers[0]["attemptId"])


def test_an_options_unknown_keys_are_not_served(api):
    options = [{"id": "a", "label": "No", "correct": False}, {"id": "b", "label": "Yes", "correct": True}]
    pool = [banks.variant(f"v{n}", choice=True, options=options, expected={"choice": "b"}, note="b") for n in range(3)]
    load(banks.pack(), banks.public(), banks.pool(pool), publish=True)
    assert api.start()["gateB"]["items"][0]["options"] == [
        {"id": "a", "label": {"en": "No"}},
        {"id": "b", "label": {"en": "Yes"}},
    ]


def test_contact_defaults_to_the_operators_address_and_names_are_trimmed(demo):
    demo.start(modelName="  한국어 모델 ")
    demo.start(contact="desk@example.org")
    assert list(Attempt.objects.order_by("pk").values_list("model_name", "contact")) == [
        ("한국어 모델", OPERATOR["email"]),
        ("demo-model", "desk@example.org"),
    ]


def test_every_problem_is_listed(demo):
    body = {
        "modelName": "x" * 121,
        "modelVersion": 1.1,
        "operator": {"name": "a@b.org", "email": "a@b.org", "url": "ftp://x.org"},
    }
    assert fields(demo.post(PATH, body | {"contact": "nope"})) == [
        "contact",
        "modelName",
        "modelVersion",
        "operator.name",
        "operator.url",
    ]
    assert fields(demo.post(PATH, {})) == ["modelName", "modelVersion", "operator"]
    assert not Attempt.objects.exists()


@pytest.mark.parametrize(
    "name",
    [
        "",
        " ",
        "\u200b",
        "a\nb",
        "a\x1b[2J",
        "a\x00",
        "a\u202eb",
        "a\u2066b",
        "a\x9bb",
        "OPERATOR@example.org",
        "by operator＠example.org",
        None,
        ["a"],
    ],
)
def test_a_name_that_cannot_be_published_is_refused(demo, name):
    assert fields(demo.post(PATH, IDENTITY | {"modelName": name})) == ["modelName"]


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "https://user:pw@example.org",
        "https://user@example.org/",
        "example.org",
        "https://example.org/?to=operator%40example.org",
        "https://[",
        "http://a b.org",
    ],
)
def test_an_operator_url_is_plain_http(demo, url):
    assert set(fields(demo.post(PATH, IDENTITY | {"operator": OPERATOR | {"url": url}}))) == {"operator.url"}


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b'"x"',
        b"\xff\xfe",
        b'{"modelName": NaN}',
        b'{"modelName": "\\ud800"}',
        b"[" * 100_000,
        b"[" * 33 + b"]" * 33,
    ],
)
def test_a_body_that_is_no_json_object_is_refused(demo, body):
    assert fields(demo.post(PATH, body)) == ["body"]


def test_a_body_needs_no_content_type_and_may_have_a_byte_order_mark(demo):
    body = b"\xef\xbb\xbf" + json.dumps(IDENTITY).encode()
    assert demo.client.post(PATH, body, content_type="application/x-www-form-urlencoded").status_code == 201


def test_a_chunked_body_is_read(live_site):
    assert live_site.http.post(PATH, content=iter([json.dumps(IDENTITY).encode()])).status_code == 201
    assert live_site.http.post(PATH, content=iter([b" " * (4 << 20), b"{}"])).status_code == 413


def test_a_pack_with_no_epoch_is_404_and_one_with_no_pool_is_503(api):
    load(banks.pack(), banks.public())
    for pack in ("eu-ai-act", "unknown", "Not An Id"):
        assert api.post(PATH, IDENTITY | {"packId": pack}).status_code == 404
        api.get("/api/eval/items", 404, pack=pack)
    command("publish_epoch", "eu-ai-act")
    response = api.post(PATH, IDENTITY)
    assert (response.status_code, response["Retry-After"]) == (503, "30")
    practice = IDENTITY | {"packId": "eu-ai-act", "answers": [{"itemId": "open-0", "response": "b"}]}
    assert api.post("/api/eval/submit", practice).json()["score"] == 0.25


def test_reproduce_attempt_confirms_the_paper_and_notices_another(demo):
    report = demo.report()
    attempt = Attempt.objects.get()
    for reference in (attempt.token, report["certId"].lower()):
        assert re.findall(r"secret-\d+", command("reproduce_attempt", reference)) == attempt.served.split()
    Attempt.objects.update(seed="0" * 32)
    with pytest.raises(CommandError, match="does not give the ids"):
        command("reproduce_attempt", attempt.token)
    with pytest.raises(CommandError, match="no attempt"):
        command("reproduce_attempt", "att_0")


def test_the_self_descriptions_name_only_this_deployment(api, settings):
    settings.AIOQ_PUBLIC_URL, settings.AIOQ_RATE_LIMIT = "https://registry.example.org", "10/10m"
    for path in (PATH, "/api/eval/submit"):
        described = api.get(path)
        assert (described["endpoint"], described["rateLimit"]) == (path, "10 requests per 10 minutes per client")
        assert set(re.findall(r"https?://[\w.]+", json.dumps(described))) == {"https://registry.example.org"}


def test_the_self_description_has_the_protocols_keys(api, standards):
    def keys(value):
        return {key: keys(inner) for key, inner in value.items()} if isinstance(value, dict) else type(value)

    assert keys(api.get(PATH)) == keys(json.loads((standards.parent / "protocol/attempt.json").read_text()))


@pytest.mark.parametrize("parameter", ["charset=rot13", "charset=idna", "a*=bogus''%41"])
def test_a_content_types_parameters_cannot_break_a_request(live_site, parameter):
    headers = {"Content-Type": f"application/json; {parameter}"}
    assert live_site.http.post(f"{PATH}?x=%41", content=json.dumps(IDENTITY), headers=headers).status_code == 201
