"""Proving a domain against a real DNS server, and what time does to the proof."""

from datetime import timedelta

import pytest
import time_machine
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from aioq_site.configuration.environment import host_and_port
from operators.domains.checks import check_domain
from operators.domains.claims import add_domain, choose_domain, vouch
from operators.domains.lookup import Outcome
from operators.policy import verified_domain
from operators.tasks import check_domains
from tests.support.sample_registry import words


@pytest.fixture
def domain(owner, dns):
    dns.prove(claim := add_domain(owner, "example.org"))
    assert check_domain(claim) is Outcome.FOUND
    dns.asked.clear()
    return claim


def on_days(*days):
    """Runs the periodic task on each of those days from now, a little later each time."""
    for day in days:
        with time_machine.travel(timezone.now() + timedelta(days=day, seconds=day)):
            check_domains()


def press(client, action, name="example.org"):
    return words(client.post(f"/me/domain/{action}", {"domain": name}, follow=True))


def test_an_operator_adds_checks_and_removes_a_domain(client, owner, dns):
    client.force_login(owner)
    assert "Anyone can register" in words(client.post("/me/domain", {"domain": "co.uk"}))
    pages = [words(client.post("/me/domain", {"domain": text}, follow=True)) for text in ("Example.org", "example.org")]
    claim = owner.domains.get()
    assert all(claim.record_value in page for page in pages) and dns.asked == []
    assert "DNS has no TXT record" in press(client, "check")
    assert "is not verified, so" in press(client, "choose")
    dns.fault = "SERVFAIL"
    assert "DNS gave no answer" in press(client, "check")
    dns.fault = None
    dns.prove(claim)
    assert "example.org is verified" in press(client, "check")
    assert verified_domain(owner) == "example.org" and set(dns.asked) == {"_aioq.example.org."}
    assert "Removed example.org" in press(client, "remove")
    assert "not in your account" in press(client, "remove")
    assert verified_domain(owner) == ""


def test_each_account_needs_its_own_value_and_several_may_have_one(client, domain, outsider, dns):
    client.force_login(outsider)
    assert "not in your account" in press(client, "remove")
    other = add_domain(outsider, "example.org")
    assert "not with your value" in press(client, "check")
    dns.publish(domain.record_name, f'"{domain.record_value}"', f'"{other.record_value}"')
    assert "example.org is verified" in press(client, "check")
    assert verified_domain(domain.user) == verified_domain(outsider) == "example.org"


def test_checks_are_limited(client, domain, dns, monkeypatch):
    monkeypatch.setattr("operators.domains.views.CHECK_RATE", "1/d")
    client.force_login(domain.user)
    assert "is verified" in press(client, "check")
    assert "this check was not made" in press(client, "check") and len(dns.asked) == 1


@pytest.mark.parametrize(
    ("zone", "outcome"),
    [
        (['"aioq-verification=" "{}"'], Outcome.FOUND),
        (['"\\"aioq-verification={}\\" "'], Outcome.FOUND),
        # Too much for one datagram.
        ([*(f'"{number} {"x" * 200}"' for number in range(9)), '"aioq-verification={}"'], Outcome.FOUND),
        (['"aioq-verification={}0"', '"not aioq-verification={}"', '"{}"', '"\\255"'], Outcome.DIFFERENT),
    ],
)
def test_a_value_is_read_as_dns_hosts_store_it(domain, dns, zone, outcome):
    dns.publish(domain.record_name, *(value.format(domain.token) for value in zone))
    assert check_domain(domain) is outcome


def test_an_alias_is_followed_and_silence_is_no_answer(domain, dns, monkeypatch):
    dns.publish("proofs.example.net", f'"{domain.record_value}"')
    dns.publish(domain.record_name, "proofs.example.net.", kind="CNAME")
    assert check_domain(domain) is Outcome.FOUND
    monkeypatch.setattr("operators.domains.lookup.TIMEOUT_SECONDS", 0.1)
    dns.fault = "silent"
    assert check_domain(domain) is Outcome.NO_ANSWER and verified_domain(domain.user)


def test_a_proof_lapses_after_seven_days_without_its_record_and_returns_with_it(domain, owner, dns, mailoutbox):
    add_domain(owner, "never-proven.example")
    dns.records.clear()
    on_days(0, 0.9, 1, 1, 1.5)
    assert dns.asked == ["_aioq.example.org."]
    on_days(*range(2, 8))
    assert verified_domain(owner) == "example.org"
    on_days(8, 9)
    assert verified_domain(owner) == ""
    assert [(mail.to, mail.subject.partition("] ")[2]) for mail in mailoutbox] == [
        ([owner.email], "The DNS record for example.org is missing"),
        ([owner.email], "example.org is no longer verified"),
    ]
    dns.prove(domain)
    on_days(10)
    assert verified_domain(owner) == "example.org"


def test_a_proof_lapses_after_thirty_days_with_no_answer(domain, owner, dns):
    dns.fault = "SERVFAIL"
    on_days(1, 10, 30)
    assert verified_domain(owner) == "example.org"
    on_days(31)
    assert verified_domain(owner) == ""


@pytest.mark.parametrize("wrong", [-20_000, 4000])
def test_one_check_under_a_wrong_clock_neither_ends_a_proof_nor_keeps_it(domain, owner, dns, wrong):
    dns.records.clear()
    on_days(wrong, 1, 2)
    assert verified_domain(owner) == "example.org"
    on_days(8)
    assert verified_domain(owner) == ""


def test_measurements_never_move_to_another_domain_unasked(domain, owner, dns):
    assert "name example.org" in vouch(owner, "client.example", "test")
    dns.records.clear()
    on_days(1, 8)
    assert verified_domain(owner) == ""
    choose_domain(owner, "client.example")
    dns.prove(domain)
    on_days(9)
    assert verified_domain(owner) == "client.example"


def test_the_resolver_setting_is_a_host_and_port(monkeypatch):
    def read(value):
        monkeypatch.setenv("AIOQ_DNS_RESOLVER", value)
        return host_and_port("AIOQ_DNS_RESOLVER", 53)

    assert [*map(read, ("", "unbound", "[::1]:5353"))] == [None, ("unbound", 53), ("::1", 5353)]
    for wrong in ("udp://unbound", "unbound:0", "a..b:53"):
        with pytest.raises(ImproperlyConfigured, match="a host and port"):
            read(wrong)
