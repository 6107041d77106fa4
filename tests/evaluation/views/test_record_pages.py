import re
from xml.etree import ElementTree

import pytest

from aioq.runner.settings import Settings
from evaluation.references.building import build_reference
from registry.models import Record
from tests.support import banks
from tests.support.clients import OPERATOR, right_answers
from tests.support.sample_registry import HIDDEN_NAMES, MARKUP, ago, certificate, withdrawn, words


def page_of(client, record):
    return client.get(f"/registry/{record['certId']}")


def badge_of(client, record):
    response = client.get(f"/api/certifications/{record['certId']}/badge.svg")
    assert response["Content-Type"].startswith("image/svg+xml")
    return [text.text for text in ElementTree.fromstring(response.content).iterfind(".//{*}text")]


def test_a_report_says_what_was_measured_how_surely_and_that_it_is_no_certificate(client, starter):
    paper = starter.start()
    report = starter.submit(paper, conditions={"temperature": 0}).json()["scoreReport"]
    response = client.get(f"/registry/{report['certId'].lower()}")
    for phrase in (
        "followed EU AI Act: the aioq starter pack",
        "a measurement, not a certificate",
        "the submitter’s own claim",
        "1.0000 ± 0.1600",
        "1.0000 ± 0.1600",
        "one of 0.8400 to 1.0000",
        "There was none for this pack yet",
        "The basis is a draft",
        "The Gate B pool is public",
        "Temperature0 Token limitNot declared",
        "Art. 26(5)",
        "The signature holds",
    ):
        assert phrase in words(response)
    index = starter.get("/api/log/proof/inclusion", id=report["certId"])["index"]
    assert f"Entry {index} of the append-only log" in words(response)
    links = set(re.findall(r'(?:href|src)="(/[^"#]*)', response.content.decode()))
    assert f"/api/certifications/{report['certId']}/bundle.json" in links
    assert {link: status for link in links if (status := client.get(link).status_code) >= 400} == {}


def test_a_report_draws_the_reference_range_that_it_was_banded_by(client, demo):
    panel = [demo.report(response, modelName=response) for response in "abc"]
    build_reference(banks.PACK, [report["certId"] for report in panel], [], "test")
    text = words(page_of(client, demo.report()))
    assert "scored 0.00 to 0.25. This score is above that range" in text
    assert "Not tested: Rule Untested" in text and "pool is public" not in text
    assert "There was none for this pack yet" in words(page_of(client, panel[0]))


def test_page_and_badge_show_the_live_status(client, demo):
    with ago(days=200):
        report = demo.report()
        assert badge_of(client, report) == ["Score report", "Gate A 1.0000 · Gate B 1.0000", "unverified", "current"]
    assert "Outdated since" in words(page_of(client, report))
    assert badge_of(client, report)[-1] == "outdated"
    assert "reason: The wrong endpoint was measured." in words(page_of(client, withdrawn(report)))
    assert badge_of(client, report)[-1] == "withdrawn"
    assert demo.get("/api/certifications/nothing/badge.svg", 404)["error"] == "not_found"


def test_a_hidden_record_is_its_id_type_hash_and_withdrawal(client, demo):
    report = withdrawn(demo.report(**HIDDEN_NAMES), hide=True)
    assert Record.objects.get().sha256 in words(page_of(client, report))
    assert badge_of(client, report) == ["Score report", "withdrawn"]
    for path in ("/registry", "/registry/feed.atom", "/registry/{}", "/verify?id={}", "/compare?a={0}&b={0}"):
        html = client.get(path.format(report["certId"])).content.decode()
        assert report["certId"] in html
        assert not re.search(r"unspeakable|Example Lab|1\.0000", html), path


def test_a_record_whose_signature_fails_says_so_first(client, demo, monkeypatch):
    report = demo.report()
    monkeypatch.setattr("aioq.formats.signatures.PublicKey.accepts", lambda *arguments: False)
    text = words(page_of(client, report))
    assert text.index("The signature does not hold") < text.index("1.0000")
    assert "The signature does not hold" in words(client.get("/verify", {"id": report["certId"]}))


@pytest.mark.parametrize("url", ["https://example.org/a?b=1", "javascript:alert(1)", "//example.org", "/x"])
def test_a_certificates_address_is_shown_and_never_linked(api, client, url):
    response = page_of(client, certificate(operator={"name": "Earlier Lab", "url": url}))
    assert url in words(response) and "This is a legacy certificate" in words(response)
    assert f'href="{url}"' not in response.content.decode()


def test_a_certificate_may_spell_its_fields_in_other_ways(api, client):
    signed = certificate(operator="Plain Name", issuedAt="2026-08-14T01:00:00+09:00", expiresAt=None, status="revoked")
    text = words(page_of(client, signed))
    assert "Plain Name unverified on 13 Aug 2026" in text and "Revoked by its issuer" in text and "None stated" in text
    assert badge_of(client, signed) == ["Legacy certificate", "0.8125", "unverified", "revoked"]


def test_the_feed_keeps_names_as_text(client, demo):
    certificate(modelName="bell\x07\uffff")
    report = demo.report(modelName=MARKUP, operator=OPERATOR | {"name": MARKUP})
    newest, oldest = ElementTree.fromstring(client.get("/registry/feed.atom").content).iterfind("{*}entry")
    assert newest.findtext("{*}title") == f"Score report: {MARKUP} 1"
    assert "&lt;img src=x&gt;" in newest.findtext("{*}summary")
    assert newest.findtext("{*}id").endswith(f"/registry/{report['certId']}")
    assert oldest.findtext("{*}title") == r"Legacy certificate: bell\x07\uffff 0.9"
    assert b"bell" not in client.get("/registry/feed.atom?documentType=score-report").content
    assert client.get("/registry/feed.atom?limit=x").status_code == 400


def test_a_withdrawal_changes_the_feeds_entry(client, demo):
    def entry():
        found = ElementTree.fromstring(client.get("/registry/feed.atom").content).find("{*}entry")
        return [found.findtext(f"{{*}}{name}") for name in ("id", "title", "updated", "summary")]

    with ago(days=2):
        report = demo.report()
    link, title, updated, _ = entry()
    withdrawn(report)
    after = entry()
    assert after[:2] == [link, f"Withdrawn: {title}"] and after[2][:10] > updated[:10]
    assert after[3].endswith("The wrong endpoint was measured.")


def test_a_headline_says_what_was_unanswered_a_context_and_a_baseline(client, demo):
    plain, paper = demo.report(), demo.start(**Settings(baseline="random").model_of("unadapted"))
    answers, conditions = right_answers(paper), {"adaptationContextSha256": "a" * 64}
    report = demo.submit(paper, answers[len(answers) // 2 :], conditions=conditions).json()["scoreReport"]
    share = f"{report['diagnostics']['unansweredItems'] / len(answers):.0%}"
    headline = words(page_of(client, report)).partition("How closely")[0]
    for phrase in (f"{share} of the paper had no readable answer", "This is a baseline", "given added context"):
        assert phrase in headline and phrase not in words(page_of(client, plain)).partition("How closely")[0]
    assert badge_of(client, report)[2] == f"{share} unanswered or unreadable, baseline, with context"
    assert f"({share} unanswered or unreadable, baseline, with context)" in words(client.get("/registry/feed.atom"))
    assert f"{share} unanswered or unreadable baseline with context" in words(client.get("/registry"))
