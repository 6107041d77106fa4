from datetime import timedelta

import pytest
import time_machine
from allauth.core.internal.ratelimit import get_ip
from django.core.cache import caches
from django.urls import reverse
from django.utils import timezone

from aioq.errors import Unavailable
from aioq_site.http.client_address import client_network

pytestmark = pytest.mark.usefixtures("api")


@pytest.fixture(autouse=True)
def clock():
    """Stopped, so that no window ends in the middle of a test."""
    with time_machine.travel(timezone.now().replace(microsecond=0), tick=False) as clock:
        yield clock


@pytest.fixture
def post(client, settings):
    """A request that is refused for its form, unless the allowance of one is used up."""
    settings.AIOQ_RATE_LIMIT = "1/10m"

    def post(peer="192.0.2.1", forwarded=None, path="/api/eval/attempt"):
        headers = {"X-Forwarded-For": forwarded} if forwarded else {}
        return client.post(path, {}, content_type="application/json", headers=headers, REMOTE_ADDR=peer)

    return post


PROXY = "10.0.0.1"
CLIENTS = [
    (0, ("192.0.2.1", "198.51.100.1"), ("192.0.2.1", "198.51.100.2"), True),
    (0, ("192.0.2.1", "198.51.100.1"), ("192.0.2.2", "198.51.100.1"), False),
    (0, ("2001:db8:0:1::1",), ("2001:db8:0:1:ffff::2",), True),
    (0, ("2001:db8:0:1::1",), ("2001:db8:0:2::1",), False),
    (0, ("::ffff:192.0.2.1",), ("192.0.2.1",), True),
    (0, ("::ffff:192.0.2.1",), ("::ffff:192.0.2.2",), False),
    (1, (PROXY, "192.0.2.1"), (PROXY, "192.0.2.2"), False),
    (1, (PROXY, "198.51.100.1, 192.0.2.1"), ("10.0.0.2", "anything,192.0.2.1"), True),
    (1, (PROXY, "192.0.2.1:5001"), (PROXY, "192.0.2.1:5002"), True),
    (1, (PROXY, "192.0.2.1:5001"), (PROXY, "192.0.2.2:5001"), False),
    (1, (PROXY, "[2001:db8::1]:5001"), (PROXY, "2001:DB8::2"), True),
    (1, (PROXY, "[::ffff:192.0.2.1]:80"), (PROXY, "192.0.2.1"), True),
    (1, (PROXY, "unknown"), (PROXY,), True),
    (2, (PROXY, "198.51.100.1, 192.0.2.1, 10.0.0.8"), (PROXY, "192.0.2.1, 10.0.0.9"), True),
    (2, (PROXY, "192.0.2.1, 10.0.0.8"), (PROXY, "192.0.2.2, 10.0.0.8"), False),
    (2, (PROXY, "192.0.2.1"), (PROXY, "192.0.2.2"), True),
]


@pytest.mark.parametrize(("proxies", "first", "second", "same"), CLIENTS)
def test_who_counts_as_one_client(post, settings, proxies, first, second, same):
    settings.AIOQ_TRUSTED_PROXIES = proxies
    replies = [post(*first), post(*second)]
    assert [reply.status_code for reply in replies] == [400, 429 if same else 400]
    for request in (reply.wsgi_request for reply in replies):
        assert get_ip(request) == client_network(request.META["REMOTE_ADDR"]).removesuffix("/64")


def test_attempt_and_submit_have_their_own_allowances_and_reading_uses_none(post, api):
    assert [post().status_code, post().status_code, post(path="/api/eval/submit").status_code] == [400, 429, 400]
    api.get("/api/eval/attempt")


def test_waiting_for_retry_after_is_needed_and_enough(post, clock):
    post()
    wait = int(post()["Retry-After"])
    assert 1 <= wait <= 600
    clock.shift(timedelta(seconds=wait - 0.5))
    refused = post()
    assert (refused.status_code, refused["Retry-After"], refused.json()["error"]) == (429, "1", "rate_limited")
    clock.shift(timedelta(seconds=0.5))
    assert post().status_code == 400
    assert post()["Retry-After"] == "600"


def test_exports_share_an_allowance_of_their_own(client, settings):
    settings.AIOQ_READ_RATE_LIMIT = "2/m"
    replies = [client.get(reverse(name)) for name in ("export-csv", "export-jsonl", "export-csv", "api-registry")]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200]
    assert replies[2].json()["error"] == "rate_limited"


def test_the_verify_page_limits_what_is_posted_to_it(client, settings):
    settings.AIOQ_READ_RATE_LIMIT = "1/m"
    first, second = client.post(reverse("verify")), client.post(reverse("verify"))
    assert first.status_code != 429
    assert (second.status_code, second.templates[0].name) == (429, "429.html")
    assert 0 < int(second["Retry-After"]) <= 60
    assert client.get(reverse("verify")).status_code == 200


def test_without_the_shared_cache_writes_stop_and_exports_go_on(post, client, monkeypatch):
    def down(*arguments):
        raise Unavailable("down")

    monkeypatch.setattr(caches["default"], "add", down)
    assert post().status_code == 503
    assert client.get(reverse("export-csv")).status_code == 200


@pytest.mark.parametrize("action", ["signup", "login", "reset_password"])
def test_account_forms_are_throttled_for_each_client(client, settings, action):
    settings.AIOQ_TRUSTED_PROXIES, settings.ACCOUNT_RATE_LIMITS = 1, {action: "1/m/ip"}

    def send(forwarded):
        form = {"email": "nobody@example.org"}
        return client.post(reverse(f"account_{action}"), form, headers={"X-Forwarded-For": forwarded})

    first, again, other = map(send, ("198.51.100.1, 192.0.2.1", "198.51.100.2, 192.0.2.1", "192.0.2.2"))
    assert (again.status_code, again["Retry-After"]) == (429, "60")
    assert first.status_code == other.status_code != 429
