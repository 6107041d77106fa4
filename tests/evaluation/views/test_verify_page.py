import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from registry.certificates import import_certificates
from tests.support.clients import LegacyIssuer
from tests.support.sample_registry import HIDDEN_NAMES, ago, certificate, withdrawn, words


def paste(client, document):
    return client.post("/verify", {"record": document if isinstance(document, str) else json.dumps(document)})


def verdict(response):
    return re.search(r'<h2 class="verdict">(.*?)</h2>', response.content.decode())[1]


def test_a_record_verifies_in_every_form_that_it_is_saved_in(client, demo):
    reply = demo.submit(demo.start(modelName="모델")).json()
    path = f"/api/certifications/{reply['scoreReport']['certId']}"
    for document in (reply, reply["scoreReport"], demo.get(path), demo.get(f"{path}/bundle.json"), reply["url"]):
        assert verdict(paste(client, document)) == "Genuine and current"
    text = json.dumps(reply, indent=2, ensure_ascii=False, sort_keys=True).replace("\n", "\r\n")
    assert verdict(paste(client, "\ufeff" + text)) == "Genuine and current"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        upload = SimpleUploadedFile("report.json", text.encode(encoding))
        assert verdict(client.post("/verify", {"file": upload})) == "Genuine and current"


def test_the_records_own_fields_count_and_not_the_payload_beside_them(client, demo):
    body = demo.get(f"/api/certifications/{demo.report('a')['certId']}")
    body["scoreReport"] |= {"gateBScore": 0.9876, "modelName": "forged"}
    response = paste(client, body)
    assert verdict(response) == "The signature does not hold"
    assert "changed after signing" in words(response) and "forged" not in words(response).partition("By id")[0]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["score"], 0.99),
        (["gateA", "score"], 0.99),
        (["gateB", "score"], "1"),
        (["gateB", "perItem", 0, "conformance"], 0.5),
        (["gateB", "perItem", 0, "status"], "unreadable"),
        (["gateB"], 1),
        (["gateBScore"], 0.99),
        (["diagnostics", "unreadableItems"], 3),
        (["trustLevel"], "registered"),
        (["url"], "http://127.0.0.1:8000/registry/AIO-S0-00000000"),
        (["verification", "canonicalPayload"], '{"score":0.99}'),
        (["certificate"], {"score": 0.99}),
    ],
    ids=str,
)
def test_a_reply_whose_unsigned_copies_were_altered_is_not_genuine(client, demo, path, value):
    part = reply = demo.submit(demo.start()).json()
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    for document in (reply, {"error": "attempt_used", "result": reply}):
        response = paste(client, document)
        assert verdict(response) == "This copy was altered" and "genuine" not in words(response).lower()


def test_what_was_pasted_is_kept_as_text(api, client):
    assert "&lt;/textarea&gt; {</textarea>" in paste(client, "</textarea> {").content.decode()


def test_a_picture_is_named_as_no_text(api, client):
    response = client.post("/verify", {"file": SimpleUploadedFile("report.png", b"\x89PNG\r\n\x1a\n")})
    assert response.status_code == 400 and "it is not text" in words(response)


def test_a_registry_that_lost_its_signing_key_still_checks_its_records(client, demo, settings, tmp_path):
    report = demo.report()
    settings.AIOQ_SIGNING_KEYS_DIR = tmp_path / "empty"
    demo.get(f"/api/certifications/{report['certId']}/bundle.json", 503)
    assert verdict(paste(client, report)) == verdict(paste(client, report["certId"])) == "Genuine and current"


def test_a_bundles_proof_is_checked(client, demo):
    bundle = demo.get(f"/api/certifications/{demo.report()['certId']}/bundle.json")
    assert "log extends the bundle's checkpoint" in words(paste(client, bundle))
    for proof in (bundle["inclusion"] | {"index": 0}, "\ud800", {}):
        assert verdict(paste(client, bundle | {"inclusion": proof})) == "The bundle’s proof does not hold"


def test_a_saved_copy_gets_the_live_status(client, demo):
    with ago(days=200):
        report = demo.report(**HIDDEN_NAMES)
    assert verdict(paste(client, report)) == "Genuine, but outdated"
    response = paste(client, withdrawn(report, hide=True))
    assert verdict(response) == "Genuine, but withdrawn" and "unspeakable" not in words(response).partition("By id")[0]


def test_only_this_registrys_keys_and_records_count(api, client):
    issuer = LegacyIssuer()
    assert "not among the trusted keys" in words(paste(client, issuer.certificate()))
    import_certificates([issuer.certificate()], issuer.keys, "test")
    assert verdict(paste(client, issuer.certificate())) == "Genuine and valid"
    assert verdict(paste(client, issuer.certificate("AIO-C0-OTHER"))) == "Signed, but not held here"
    assert "a different record under that id" in words(paste(client, issuer.certificate(score=1)))


def test_fields_added_to_a_certificate_are_pointed_out(api, client):
    assert "fields that the signature does not cover" in words(paste(client, certificate() | {"gateBScore": 1}))


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        ("", 400, "Choose a file"),
        ("{", 400, "not valid JSON"),
        ("[" * 100_000, 400, "not valid JSON"),
        ("[]", 400, "no signed record"),
        ('{"\\ud800": 1, "\\ud800": 2}', 400, "appears twice"),
        ('{"certId": "\\ud800", "signature": NaN, "signatureAlg": "Ed25519"}', 200, "trusted keys"),
        ('{"certId": [], "signature": {}}', 200, "not signed with Ed25519"),
        ("AIO-S0-00000000", 404, "no record with that id"),
        (" " * 2**20, 413, "over 1 MiB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_checked_gets_its_reason(api, client, text, status, reason):
    response = paste(client, text)
    assert response.status_code == status and reason in words(response)
