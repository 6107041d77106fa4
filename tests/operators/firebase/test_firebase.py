import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import jwt
import pytest
from allauth.account.models import EmailAddress
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import connection

from operators.bearer import bearer_user
from operators.firebase import public_keys
from operators.models import User
from tests.operators.test_bearer import MINE, statuses
from tests.support.services import free_port


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def key_server(private_key):
    key = jwt.algorithms.RSAAlgorithm.to_jwk(private_key.public_key(), as_dict=True) | {"kid": "k1", "use": "sig"}

    class Keys(BaseHTTPRequestHandler):
        def do_GET(self):
            server.fetches += 1
            server.asked.set()
            server.answering.wait(20)
            self.send_response(200 if self.path == "/keys" else 404)
            self.send_header("Cache-Control", "public, max-age=20000, must-revalidate")
            self.end_headers()
            self.wfile.write(server.body.encode())

    public_keys.key_cache.cache_clear()
    with HTTPServer(("127.0.0.1", 0), Keys) as server:
        server.url, server.body = f"http://127.0.0.1:{server.server_port}/keys", json.dumps({"keys": [key]})
        server.fetches, server.asked, server.answering = 0, threading.Event(), threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def firebase(key_server, private_key, settings):
    settings.AIOQ_FIREBASE_JWKS_URL = key_server.url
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
def test_a_firebase_users_first_requests_may_come_at_once(firebase, monkeypatch):
    monkeypatch.setattr(public_keys, "SHARED_SECONDS", 20)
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
    assert statuses(demo, firebase()) == (201, 200)
    assert owner.attempts.count() == 1


def test_an_unfinished_sign_up_neither_blocks_a_firebase_user_nor_opens_their_account(demo, firebase, owner):
    EmailAddress.objects.update(verified=False)
    assert statuses(demo, firebase()) == (201, 200)
    assert not User.objects.get().has_usable_password()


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


@pytest.mark.parametrize("body", ["<html>", "[]", "null", "{}", '{"keys": 1}', '{"keys": [1]}', '{"keys": [{}]}'])
def test_a_reply_that_is_no_key_set_gives_503(demo, firebase, key_server, body):
    key_server.body = body
    assert statuses(demo, firebase()) == (503, 503)
    assert key_server.fetches == 1


def test_keys_are_kept_for_their_max_age(demo, firebase, key_server, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(public_keys, "time", clock)
    for now, fetches in ((0, 1), (19_000, 1), (20_001, 2)):  # noqa: B007
        assert (statuses(demo, firebase()), key_server.fetches) == ((201, 200), fetches)
    key_server.body = key_server.body.replace("k1", "k2")
    assert statuses(demo, firebase(kid="k2")) == (401, 401)
    now += public_keys.PAUSE_SECONDS
    assert (statuses(demo, firebase(kid="k2")), key_server.fetches) == ((201, 200), 3)


def test_a_hanging_key_server_holds_only_the_request_that_asked_it(demo, firebase, key_server, monkeypatch):
    assert statuses(demo, firebase()) == (201, 200)
    keys = public_keys.key_cache(key_server.url)
    monkeypatch.setattr(keys, "_started", float("-inf"))
    monkeypatch.setattr(public_keys, "FETCH_SECONDS", 20)
    key_server.answering.clear()
    key_server.asked.clear()
    with ThreadPoolExecutor(1) as threads:
        asking = threads.submit(keys.get, "k2")
        assert key_server.asked.wait(20)
        assert statuses(demo, firebase()) == (201, 200)
        assert statuses(demo, firebase(kid="k3")) == (503, 503)
        assert (asking.done(), key_server.fetches) == (False, 2)
        key_server.answering.set()


def attempts_seen(api, header):
    return len(api.client.get(MINE, headers={"Authorization": header}).json()["results"])


@pytest.mark.parametrize("returns_first", [True, False])
def test_an_address_that_passes_to_another_user_takes_nothing_along(demo, firebase, returns_first):
    moved, successor = firebase(email="new@example.org"), firebase(sub="uid-2")
    statuses(demo, firebase())
    first = User.objects.get()
    if returns_first:
        attempts_seen(demo, moved)
    assert attempts_seen(demo, successor) == 0
    statuses(demo, moved)
    assert first.attempts.latest("pk").email == User.objects.get(pk=first.pk).email == "new@example.org"
    # A token from before the move is good for another hour.
    assert [attempts_seen(demo, header) for header in (firebase(), moved, successor)] == [2, 2, 0]
    assert EmailAddress.objects.get(email="owner@example.org").user != first


def test_an_account_with_a_password_keeps_its_address_and_takes_no_second_user(demo, firebase, owner):
    statuses(demo, firebase())
    statuses(demo, firebase(email="new@example.org"))
    assert (owner.attempts.latest("pk").email, User.objects.get().email) == ("new@example.org", owner.email)
    assert statuses(demo, firebase(sub="uid-2")) == (403, 403)


def test_a_new_uid_does_not_lift_a_ban(demo, firebase):
    statuses(demo, firebase())
    User.objects.update(is_active=False)
    assert statuses(demo, firebase(sub="uid-2")) == (403, 403)


@pytest.mark.parametrize(
    "email", ["", " ", "nobody", "\u212aim@example.org", "a\x00@example.org", "a" * 250 + "@example.org", 7]
)
def test_a_claim_that_is_no_address_makes_no_user(demo, firebase, email):
    assert statuses(demo, firebase(email=email)) == (403, 403)
    assert not User.objects.exists()


def test_only_the_owner_removes_a_link_and_it_stays_removed_until_allowed(demo, firebase, owner, outsider, client):
    statuses(demo, firebase())
    client.force_login(outsider)
    client.post("/me/keys/firebase", {"uid": "uid-1"})
    assert statuses(demo, firebase()) == (201, 200)
    client.force_login(owner)
    assert "uid-1" in client.get("/me/keys").text
    for _ in range(2):
        assert "Removed." in client.post("/me/keys/firebase", {"uid": "uid-1"}, follow=True).text
    assert statuses(demo, firebase()) == (403, 403)
    client.post("/me/keys/firebase", {"uid": "uid-1", "allow": ""})
    assert attempts_seen(demo, firebase()) == 2


def test_the_address_that_an_account_leaves_is_told_once_and_not_where_it_went(demo, firebase, mailoutbox):
    for email in ("owner@example.org", "new@example.org") * 2:
        attempts_seen(demo, firebase(email=email))
    assert [mail.to for mail in mailoutbox] == [["owner@example.org"], ["new@example.org"]]
    assert "has left this one" in mailoutbox[0].body and "new@" not in mailoutbox[0].body
