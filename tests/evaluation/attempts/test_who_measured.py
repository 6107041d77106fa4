"""Who may measure, and how the domain is signed and shown."""

import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from operators.credentials import create_credential
from operators.domains.claims import stop_vouching, vouch
from operators.models import Credential
from tests.support import banks
from tests.support.clients import IDENTITY, OPERATOR
from tests.support.sample_registry import words

POLICY = "/admin/operators/measuringpolicy/1/change/"
WITH_SITE = OPERATOR | {"url": "https://lab.example/about"}


@pytest.fixture
def token(owner):
    vouch(owner, "lab.example", "test")
    return create_credential(owner, Credential.Kind.TOKEN, "test")


def test_staffs_choice_of_who_may_measure_holds_at_once(demo, moderator, token, outsider):
    plain, earlier = create_credential(outsider, Credential.Kind.TOKEN, "test"), demo.start()
    callers = [{}, {"Authorization": f"Bearer {plain}"}, {"Authorization": f"Bearer {token}"}]
    for who, statuses in (("accounts", [401, 201, 201]), ("anyone", [201] * 3), ("domains", [401, 403, 201])):
        assert moderator.save(POLICY, who_may_measure=who).status_code == 302
        assert [demo.post("/api/eval/attempt", IDENTITY, **caller).status_code for caller in callers] == statuses
        assert ("You need no account" in words(demo.client.get("/en/certification"))) == (who == "anyone")
    assert demo.submit(earlier).status_code == 201
    practice = IDENTITY | {"packId": banks.PACK, "answers": [{"itemId": "x", "response": "b"}]}
    assert demo.post("/api/eval/submit", practice).status_code == 200


def test_identity_costs_an_anonymous_attempt_no_query_of_its_own(demo):
    demo.start()
    with CaptureQueriesContext(connection) as queries:
        demo.start()
    (policy,) = [query["sql"] for query in queries if "measuringpolicy" in query["sql"]]
    assert "itembank_pack" in policy and not any("operators_domain" in query["sql"] for query in queries)


def test_a_report_names_the_domain_that_held_when_its_attempt_began(demo, owner, token):
    before = demo.start(token)
    stop_vouching(owner, "lab.example", "test")
    between = demo.start(token)
    vouch(owner, "other.example", "test")
    signed = [demo.submit(paper).json()["scoreReport"]["verifiedDomain"] for paper in (before, between)]
    assert signed == ["lab.example", None]


def test_neither_the_body_nor_an_agent_key_gives_a_domain(demo, owner, token):
    key = create_credential(owner, Credential.Kind.AGENT_KEY, "agent", ["eval:submit"])
    reply = demo.submit(demo.start(verifiedDomain="lab.example"), apiKey=key, verifiedDomain="lab.example")
    assert reply.json()["scoreReport"]["verifiedDomain"] is None


@pytest.mark.parametrize("verified", [True, False])
def test_the_domain_or_unverified_stands_beside_the_name(demo, client, moderator, token, verified):
    cert_id = demo.report(token=token if verified else None, operator=WITH_SITE)["certId"]
    label = "verified: lab.example" if verified else "unverified"
    for path in ("/", "/registry", "/registry/{}", "/verify?id={}", "/compare?a={0}&b={0}"):
        text = " ".join(words(client.get(path.format(cert_id))).replace("Example Lab", "Example Lab ").split())
        assert f"Example Lab {label}" in text, path
    assert f"Example Lab ({label})" in client.get("/registry/feed.atom").content.decode()
    for path in ("/admin/registry/record/", "/admin/evaluation/attempt/"):
        assert f"Example Lab ({label})" in moderator.read(path)
    domain = "lab.example" if verified else None
    assert demo.get("/api/certifications/registry")["results"][0]["verifiedDomain"] == domain
    assert (domain or "unverified") in words(client.get(f"/api/certifications/{cert_id}/badge.svg"))
    (row,) = csv.DictReader(io.StringIO(client.get("/api/certifications/registry.csv").getvalue().decode()))
    assert row["verifiedDomain"] == (domain or "unverified")
    assert (f'href="{WITH_SITE["url"]}"' in client.get(f"/registry/{cert_id}").content.decode()) == verified


@pytest.mark.parametrize(
    "name", ["\u200b \u2060", "\u3164", "\ufe0f", "\u034f", "\u180e", "\u17b4", "\U000e0041", "\u0301", "\U0001d159"]
)
def test_a_name_that_cannot_be_seen_is_refused(demo, name):
    body = {"modelName": name, "modelVersion": name, "operator": OPERATOR | {"name": name}}
    details = demo.post("/api/eval/attempt", body).json()["details"]
    assert [(each["field"], "visible" in each["message"]) for each in details] == [
        (field, True) for field in ("modelName", "modelVersion", "operator.name")
    ]
    assert demo.start(modelName=f"{name}é", modelVersion="❤\ufe0f")
