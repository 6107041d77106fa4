import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
import time_machine
from allauth.account.models import EmailAddress
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import connection
from django.utils import timezone

from aioq.errors import NotFound
from benchmarks.services import free_port
from operators.bearer import bearer_user
from operators.credentials import create_credential, revoke_credential
from operators.models import Credential, User
from tests.support import IDENTITY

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


@pytest.fixture(scope="module")
def key_server():
    key = rsa.generate_private_key(65537, 2048)
    document = {
        "keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k1", "use": "sig"}]
    }

    class Keys(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode() if self.path == "/keys" else b"<html>")

    with HTTPServer(("127.0.0.1", 0), Keys) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield key, f"http://127.0.0.1:{server.server_port}/keys"
        server.shutdown()


@pytest.fixture
def firebase(key_server, settings):
    private_key, settings.AIOQ_FIREBASE_JWKS_URL = key_server
    settings.AIOQ_FIREBASE_PROJECT_ID = "demo"

    def header(key=private_key, algorithm="RS256", kid="k1", **changes):
        now = int(time.time())
        claims = {
            "aud": "demo",
            "iss": "https://securetoken.google.com/demo",
            "sub": "uid-1",
            "exp": now + 600,
            "iat": now,
        }
        claims |= {"auth_time": now, "email": "Owner@example.org", "email_verified": True} | changes
        return "Bearer " + jwt.encode({k: v for k, v in claims.items() if v is not None}, key, algorithm, {"kid": kid})

    return header


def test_a_firebase_user_gets_one_account(demo, firebase):
    assert statuses(demo, firebase()) == statuses(demo, firebase()) == (201, 200)
    user = User.objects.get()
    assert (user.email, user.attempts.count(), user.has_usable_password()) == ("owner@example.org", 2, False)


@pytest.mark.django_db(transaction=True)
def test_a_firebase_users_first_requests_may_come_at_once(firebase):
    header, together = firebase(), threading.Barrier(4, timeout=20)

    def sign_in(_):
        try:
            connection.ensure_connection()
            together.wait()
            return bearer_user(header)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(sign_in, range(4))) == {User.objects.get()}


def test_a_firebase_user_joins_an_account_only_if_both_sides_verified_the_address(demo, firebase, owner):
    assert statuses(demo, firebase(email_verified=False)) == statuses(demo, firebase(email=None)) == (403, 403)
    EmailAddress.objects.update(verified=False)
    assert statuses(demo, firebase()) == (403, 403)
    EmailAddress.objects.update(verified=True)
    assert statuses(demo, firebase()) == (201, 200)
    assert owner.attempts.count() == 1


def test_every_claim_of_a_firebase_token_is_checked(demo, firebase):
    later = int(time.time()) + 300
    wrong = [
        {"aud": "other"},
        {"iss": "https://securetoken.google.com/other"},
        {"sub": ""},
        {"exp": 1},
        {"iat": later},
        {"auth_time": later},
        {"auth_time": "x"},
    ]
    wrong += [{claim: None} for claim in ("aud", "iss", "sub", "exp", "iat", "auth_time")]
    wrong += [
        {"kid": "k2"},
        {"key": rsa.generate_private_key(65537, 2048)},
        {"key": "s" * 32, "algorithm": "HS256"},
        {"key": None, "algorithm": "none"},
    ]
    for change in wrong:
        assert statuses(demo, firebase(**change)) == (401, 401), change


def test_keys_that_cannot_be_fetched_give_503(demo, firebase, settings):
    for url in (settings.AIOQ_FIREBASE_JWKS_URL + "-broken", f"http://127.0.0.1:{free_port()}/keys"):
        settings.AIOQ_FIREBASE_JWKS_URL = url
        assert statuses(demo, firebase()) == (503, 503)
