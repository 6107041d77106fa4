from datetime import timedelta

import pytest
import time_machine
from allauth.account.models import EmailAddress
from django.utils import timezone

from aioq.errors import NotFound
from operators.credentials import create_credential, revoke_credential
from operators.models import Credential, User
from tests.support.clients import IDENTITY

MINE = "/api/me/certifications"


def token_of(user):
    return create_credential(user, Credential.Kind.TOKEN, "laptop")


def mine(api, token, path=MINE):
    return api.client.get(path, headers={"Authorization": f"Bearer {token}"})


def statuses(api, header):
    started = api.post("/api/eval/attempt", IDENTITY, Authorization=header)
    return started.status_code, api.client.get(MINE, headers={"Authorization": header}).status_code


def test_a_token_files_attempts_under_its_account_alone(demo, owner, outsider):
    token = token_of(owner)
    demo.start(token, modelName="left")
    with time_machine.travel(timezone.now() + timedelta(hours=24)):
        report = demo.report(token=token)
        demo.start(token, modelName="open")
        demo.start(modelName="anonymous")
        first = mine(demo, token, f"{MINE}?limit=2").json()
        results = first["results"] + mine(demo, token, first["next"]).json()["results"]
    assert [(r["status"], r["certId"]) for r in results] == [
        ("open", None),
        ("submitted", report["certId"]),
        ("expired", None),
    ]
    assert results[1]["report"]["effectiveStatus"] == "current"
    assert set(owner.attempts.values_list("email", "contact")) == {(owner.email, owner.email)}
    assert mine(demo, token_of(outsider)).json() == {"results": [], "next": None}
    assert token[6:] not in str(list(Credential.objects.values()))


def test_the_accounts_address_cannot_be_published_either(demo, owner):
    body = IDENTITY | {"modelName": owner.email}
    assert demo.post("/api/eval/attempt", body, Authorization=f"Bearer {token_of(owner)}").status_code == 400


def test_a_wrong_header_is_refused_and_never_ignored(demo, owner, outsider):
    revoked, key = token_of(owner), create_credential(owner, Credential.Kind.AGENT_KEY, "ci", ["eval:submit"])
    with pytest.raises(NotFound):
        revoke_credential(outsider, owner.credentials.first().pk)
    assert statuses(demo, f"bearer {revoked}") == (201, 200)
    revoke_credential(owner, owner.credentials.get(kind=Credential.Kind.TOKEN).pk)
    for header in (f"Bearer {revoked}", f"Bearer {key}", "Bearer aio_t_é", "Bearer", "Basic abc", "Bearer a.b.c", ""):
        assert statuses(demo, header) == (401, 401)
    assert demo.client.get(MINE)["WWW-Authenticate"] == "Bearer"
    token = token_of(outsider)
    EmailAddress.objects.update(verified=False)
    assert statuses(demo, f"Bearer {token}") == (403, 403)
    User.objects.update(is_active=False)
    assert statuses(demo, f"Bearer {token}") == (401, 401)


def test_no_bearer_credential_opens_the_admin(api):
    assert mine(api, token_of(User.objects.create_superuser("staff@example.org")), "/admin/").status_code == 302


def test_only_a_live_agent_key_with_the_scope_makes_a_report_registered(demo, owner):
    def key(*scopes):
        return create_credential(owner, Credential.Kind.AGENT_KEY, "ci", scopes)

    def trust(api_key):
        return demo.submit(demo.start(), apiKey=api_key).json()["scoreReport"]["trustLevel"]

    revoked = key("eval:submit")
    revoke_credential(owner, owner.credentials.get().pk)
    assert trust(key("eval:submit")) == "registered"
    assert {trust(other) for other in (revoked, key(), token_of(owner), "aio_k_\x00", "", 7, {"a": 1}, None)} == {
        "anonymous"
    }
    assert len(demo.get("/api/certifications/registry", trustLevel="registered")["results"]) == 1
