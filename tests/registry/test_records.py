import json
import shutil

import pytest
from django.core.management import CommandError
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from aioq.formats.canonical import jcs_sha256, sha256_hex
from aioq.formats.records import signature_fault, signed_message
from aioq.formats.signatures import read_key_document
from aioq.verification.checks import status_of
from evaluation.models import Submission
from itembank.models import Epoch, PoolMember
from registry.models import Leaf, Record, SigningKey, Withdrawal
from tests.support import banks
from tests.support.clients import LegacyIssuer, command

KEYS = "/.well-known/aio-cert-key.json"


@pytest.fixture
def issuer():
    return LegacyIssuer()


@pytest.fixture
def bring(issuer, tmp_path):
    def bring(*certificates):
        banks.write(tmp_path, {"list.json": list(certificates), "keys.json": issuer.keys})
        return command("import_certificates", tmp_path / "list.json", "--keys", tmp_path / "keys.json")

    return bring


def test_a_certificate_is_kept_as_signed_and_its_key_vouches_for_nothing_else(demo, issuer, bring):
    certificate = issuer.certificate()
    assert "1 new" in bring(certificate | {"contact": "someone@example.org", "gateBScore": 1})
    assert "0 new" in bring(certificate)
    record = demo.get("/api/certifications/aio-c0-7q2m4x9a")
    assert (record["documentType"], record["certificate"]) == ("certificate", certificate)
    assert (record["verification"]["signatureValid"], record["verification"]["effectiveStatus"]) == (True, "valid")
    assert issuer.keys["keys"][0] | {"legacyOnly": True} in demo.get(KEYS)["keys"]
    assert demo.get("/api/log/proof/inclusion", id=certificate["certId"])["leaf"]["sha256"] == sha256_hex(
        signed_message(certificate)
    )
    report = demo.report()
    forged = report | issuer.signer.signature_fields(signed_message(report))
    assert "legacy certificates alone" in signature_fault(forged, read_key_document(demo.get(KEYS)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda issuer: issuer.certificate("AIO-C0-2") | {"score": 1}, "does not match"),
        (lambda issuer: LegacyIssuer().certificate("AIO-C0-2"), "not among the trusted"),
        (lambda issuer: issuer.certificate("AIO-S0-2"), "certId"),
        (lambda issuer: issuer.certificate(score=0.1), "Another certificate has this id"),
        (lambda issuer: issuer.certificate("AIO-C0-2", issuedAt="2999-01-01T00:00:00Z"), "in the future"),
        (lambda issuer: issuer.certificate("AIO-C0-2", operator={"name": "x", "email": "x@example.org"}), "e-mail"),
        (lambda issuer: issuer.certificate("AIO-C0-2", expiresAt=4102444800), "expiresAt: .*ISO 8601"),
        (lambda issuer: issuer.certificate("AIO-C0-2", expiresAt="9999-12-31T23:00-05:00"), "expiresAt: .*ISO 8601"),
        (lambda issuer: issuer.certificate("AIO-C0-2", modelName="a\x00"), "modelName: holds a NUL"),
        (lambda issuer: issuer.certificate("AIO-C0-2", score=1e19), "score: is a number"),
        (lambda issuer: issuer.certificate("AIO-C0-2", tier=json.loads("[" * 200 + "]" * 200)), "nested over 32"),
        (lambda issuer: "text", "no id"),
    ],
)
def test_one_bad_certificate_refuses_the_whole_file(api, issuer, bring, make, message):
    with pytest.raises(CommandError, match=f"certificate 2 .*{message}"):
        bring(issuer.certificate(), make(issuer))
    assert not Record.objects.exists() and not Leaf.objects.exists()
    assert len(api.get(KEYS)["keys"]) == 1


@pytest.mark.parametrize("expiry", ["2020-02-14", "2020-02-14 09:00", "2020-02-14t09:00:00z", "2020-02-14T09:00+09:00"])
def test_the_registry_and_the_verifier_read_a_certificates_time_alike(api, issuer, bring, expiry):
    bring(certificate := issuer.certificate(expiresAt=expiry))
    served = api.get(f"/api/certifications/{certificate['certId']}")["verification"]["effectiveStatus"]
    assert served == status_of(certificate, timezone.now()) == "expired"


def test_a_withdrawn_record_stays_whole_and_can_later_be_hidden(demo):
    paper = demo.start(modelName="Abusive name")
    report = demo.submit(paper).json()["scoreReport"]
    cert_id, path = report["certId"], f"/api/certifications/{report['certId']}"
    with pytest.raises(CommandError, match="reason"):
        command("withdraw_record", cert_id, "--reason", " ")
    command("withdraw_record", cert_id.lower(), "--reason", "Wrong model.")
    record = demo.get(path)
    assert (record["scoreReport"], record["verification"]["effectiveStatus"]) == (report, "withdrawn")
    assert (record["withdrawal"]["reason"], record["withdrawal"]["hidden"]) == ("Wrong model.", False)
    with pytest.raises(CommandError, match="already withdrawn"):
        command("withdraw_record", cert_id, "--reason", "Again.")

    command("withdraw_record", cert_id, "--reason", "Abuse.", "--hide")
    stub = demo.get(path)
    assert stub == {
        "certId": cert_id,
        "documentType": "score-report",
        "sha256": sha256_hex(signed_message(report)),
        "withdrawal": stub["withdrawal"] | {"reason": "Abuse.", "hidden": True},
    }
    assert demo.get("/api/log/proof/inclusion", id=cert_id, kind="withdrawal")["leaf"]["sha256"] == jcs_sha256(
        stub["withdrawal"]
    )
    assert demo.get("/api/certifications/registry")["results"] == [stub]
    assert demo.get(f"{path}/bundle.json")["record"] == demo.submit(paper).json()["result"] == stub
    assert json.loads(demo.client.get("/api/certifications/registry.jsonl").getvalue()) == stub
    assert b"Abusive" not in demo.client.get("/api/certifications/registry.csv").getvalue()
    assert demo.get("/api/certifications/compare", a=cert_id, b=cert_id)["gateA"]["delta"] is None
    for query in ({"q": "abusive"}, {"q": "Example"}, {"pack": "eu-ai-act"}, {"trustLevel": "anonymous"}):
        assert demo.get("/api/certifications/registry", **query)["results"] == []


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Record, {"payload": "{}"}),
        (Record, {"until": None}),
        (Leaf, {"body": "{}"}),
        (Withdrawal, {"hidden": True}),
        (SigningKey, {"x": "x"}),
        (Epoch, {"gate_a": []}),
        (PoolMember, {"document": {}}),
        (Submission, {"answers": "[]"}),
    ],
)
def test_the_database_refuses_to_change_or_delete_what_was_published(demo, model, change):
    command("withdraw_record", demo.report()["certId"], "--reason", "A test.")
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
        model.objects.update(**change)
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {model._meta.db_table}")


def test_after_a_rotation_new_reports_use_the_new_key_and_old_ones_verify(demo):
    old = demo.report()
    command("rotate_signing_key")
    new, keys = demo.report(), read_key_document(demo.get(KEYS))
    assert {old["signatureKeyId"], new["signatureKeyId"]} == set(keys) and len(keys) == 2
    assert [signature_fault(report, keys) for report in (old, new)] == [None, None]


def test_a_registry_that_lost_its_key_signs_nothing_until_staff_rotate(demo, settings):
    old, paper = demo.report(), demo.start()
    shutil.rmtree(settings.AIOQ_SIGNING_KEYS_DIR)
    assert demo.submit(paper).status_code == 503
    assert demo.get(f"/api/certifications/{old['certId']}")["verification"]["signatureValid"]
    assert len(demo.get(KEYS)["keys"]) == 1
    command("rotate_signing_key")
    assert demo.submit(paper).status_code == 201
