"""Each check of the audit, against a database that was altered behind the application's back."""

import json

import pytest
from django.utils import timezone

from aioq.formats.canonical import jcs, jcs_sha256
from evaluation.models import ReferenceRevision, Submission
from itembank.models import BankItem, Epoch, PoolMember
from itembank.publishing.epochs import publish_epoch
from itembank.publishing.retirement import retire_items
from registry.models import Leaf, Record, SigningKey, Withdrawal
from registry.withdrawal import withdraw_record
from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER, later
from tests.support import banks
from tests.support.clients import load


@pytest.fixture
def site(unprotected):
    return unprotected


@pytest.fixture
def found(aioq):
    """Asserts that the audit fails with just these findings: a check, a subject and some of the message."""

    def audit(*expected):
        outcome = aioq("audit", "--server", SERVER, "--json")
        findings = outcome.json["findings"]
        assert [(f["check"], f["subject"]) for f in findings] == [each[:2] for each in expected], findings
        assert all(each[2] in f["message"] for each, f in zip(expected, findings, strict=True)), findings
        assert (outcome.code, outcome.json["holds"]) == (2, False)

    return audit


def test_an_empty_registry_holds(api, aioq):
    assert aioq("audit", "--server", SERVER).code == 0


def test_an_honest_registry_holds_and_everything_is_counted(demo, aioq):
    registry_actions.history(demo)
    load({"packId": banks.PACK, "set": "private-gate-b-retired", "items": [banks.variant("from-elsewhere")]})
    load(banks.pool([banks.variant("never-used")]))
    retire_items(["never-used"], "Too easy.", "test")
    assert aioq("audit", "--server", SERVER, "--json").json["counts"]["embargoedVariants"] == 1
    with later(hours=26):
        outcome = aioq("audit", "--server", SERVER, "--json")
    assert (outcome.code, outcome.json["findings"], outcome.json["checkpoint"]["size"]) == (0, [], 10)
    assert outcome.json["counts"] == {
        "records": 5,
        "hiddenRecords": 1,
        "fetchedById": 5,
        "withdrawals": 2,
        "reports": 3,
        "bandedReports": 2,
        "commitments": 2,
        "retiredVariants": 1,
        "uncommittedVariants": 2,
    }


def test_the_text_names_what_fails_and_says_what_holds(site, aioq):
    cert_id = site.report("b")["certId"]
    registry_actions.alter(cert_id, sign=True, score=1)
    outcome = aioq("audit", "--server", SERVER)
    assert outcome.out.startswith("DOES NOT HOLD: 1 finding")
    assert f"FAILED       records       {cert_id}: It is not the record that was logged" in outcome.out
    assert "ok           log" in outcome.out
    assert "not checked  history" in outcome.out


def test_a_record_changed_together_with_its_leaf(site, found):
    cert_id = [site.report("b") for _ in range(4)][2]["certId"]
    leaf = Leaf.objects.filter(subject=cert_id)
    sha256 = registry_actions.alter(cert_id, sign=True, modelName="another").sha256
    leaf.update(body=jcs(json.loads(leaf.get().body) | {"sha256": sha256}).decode())
    found(("log", "checkpoint", "do not give the signed root"), ("log", "leaf 3", cert_id))


def test_a_deleted_leaf(site, aioq):
    cert_id = [site.report("b") for _ in range(3)][1]["certId"]
    Leaf.objects.filter(subject=cert_id).delete()
    site.client.raise_request_exception = False
    outcome = aioq("audit", "--server", SERVER)
    assert outcome.code == 2
    assert "serves 3 of these 4" in outcome.out
    assert f"{cert_id}: It is served, but was never logged" in outcome.out


def test_a_checkpoint_that_no_published_key_signed(site, found):
    SigningKey.objects.update(legacy_only=True)
    found(("log", "checkpoint", "No trusted key"))


def test_a_record_logged_twice(site, found):
    cert_id = site.report("b")["certId"]
    registry_actions.rewrite_log(lambda leaves: [*leaves, leaves[-1] | {"sha256": "0" * 64}])
    found(("log", "leaf 2", f"{cert_id} a second time"))


def test_an_epoch_committed_twice(site, found):
    registry_actions.rewrite_log(lambda leaves: [*leaves, leaves[0] | {"sha256": "0" * 64}])
    found(("log", "leaf 1", "eu-ai-act@1, where epoch 2 was due"))


@pytest.mark.parametrize("sign", [False, True])
def test_a_changed_score(site, found, sign):
    cert_id = site.report("b")["certId"]
    registry_actions.alter(cert_id, sign=sign, gateBScore=0.99)
    found(("records", cert_id, "not the record that was logged"))


def test_a_changed_record_that_is_then_hidden(site, found):
    cert_id = site.report("b")["certId"]
    registry_actions.alter(cert_id, sign=True, gateBScore=0.99)
    withdraw_record(cert_id, "Abuse.", "test", hide=True)
    found(("records", cert_id, "not the record that was logged"))


def test_a_changed_signature(site, found):
    first, second = site.report("b"), site.report("b")
    Record.objects.filter(cert_id=first["certId"]).update(signature=second["signature"])
    found(("records", first["certId"], "signature does not match"))


def test_a_certificate_that_gained_an_unsigned_field(site, found):
    cert_id = registry_actions.certificate()["certId"]
    registry_actions.alter(cert_id, sign=False, gateBScore=1)
    found(("records", cert_id, "does not cover"))


def test_a_dropped_record(site, found):
    cert_id = site.report("b")["certId"]
    Submission.objects.all().delete()
    Record.objects.all().delete()
    found(("records", cert_id, "logged, but is not served"))


def test_a_record_that_only_the_export_still_has(site, found):
    cert_id = site.report("b")["certId"]
    Record.objects.update(cert_id="AIO-S0-ELSEWHERE")
    found(("records", cert_id, "logged, but is not served"))


def test_a_record_that_was_never_logged(site, found):
    cert_id = site.report("b")["certId"]
    registry_actions.rewrite_log(lambda leaves: leaves[:-1])
    found(("records", cert_id, "never logged"))


@pytest.mark.parametrize(("hidden", "check"), [(False, "withdrawals"), (True, "records")])
def test_a_withdrawal_that_was_never_logged(site, found, monkeypatch, hidden, check):
    monkeypatch.setattr("aioq.verification.audit.record_checks.SAMPLE", 0)
    cert_id = site.report("b")["certId"]
    quiet = Withdrawal.objects.create(cert_id=cert_id, reason="Low.", hidden=hidden, withdrawn_at=timezone.now())
    Record.objects.update(withdrawal=quiet)
    found((check, cert_id, "no withdrawal was logged"))


def test_a_withdrawal_that_was_undone_or_reworded(site, found, monkeypatch):
    monkeypatch.setattr("aioq.verification.audit.record_checks.SAMPLE", 0)
    cert_id = site.report("b")["certId"]
    withdraw_record(cert_id, "Our mistake.", "test")
    Withdrawal.objects.update(reason="Their mistake.")
    found(("withdrawals", cert_id, "not the one that was logged"))
    Record.objects.update(withdrawal=None)
    found(("withdrawals", cert_id, "served without one"))


def test_a_hidden_record_that_shows_its_earlier_withdrawal(site, found):
    cert_id = site.report("b")["certId"]
    first = withdraw_record(cert_id, "Wrong name.", "test").withdrawal
    withdraw_record(cert_id, "Personal data.", "test", hide=True)
    Record.objects.update(withdrawal=first)
    found(("withdrawals", cert_id, "logged last"))


def test_a_report_logged_before_its_commitment(site, found):
    cert_id = site.report("b")["certId"]
    registry_actions.rewrite_log(lambda leaves: leaves[::-1])
    found(("epochs", cert_id, "eu-ai-act@1 was not logged before it"))


def test_an_earlier_epoch_with_the_same_pool_does_not_stand_in(site, found):
    cert_id = registry_actions.issue_like(site.report("b"), conditions={"bankEpoch": 2})
    publish_epoch(banks.PACK, "test")
    assert len(set(Epoch.objects.values_list("snapshot_sha256"))) == 1
    found(("epochs", cert_id, "eu-ai-act@2 was not logged before it"))


def test_a_report_on_a_pool_that_was_never_committed(site, found):
    cert_id = registry_actions.issue_like(site.report("b"), conditions={"poolSnapshotSha256": "0" * 64})
    found(("epochs", cert_id, "not the one that was committed"))


def test_a_report_on_a_pool_whose_keys_were_out(site, found):
    report, paper = site.report("b"), site.start()
    retire_items(["secret-001"], "Leaked.", "test")
    with later(hours=23):
        assert site.submit(paper).status_code == 201
    with later(hours=26):
        found(("epochs", registry_actions.issue_like(report), "over 25 hours after eu-ai-act@1 was replaced"))


def test_a_changed_gate_a_key(site, found):
    cert_id = site.report("b")["certId"]
    items = Epoch.objects.get().gate_a
    items[0]["expected"] = {"choice": "d"}
    Epoch.objects.update(gate_a=items, gate_a_sha256=jcs_sha256(items))
    found(("epochs", cert_id, "published Gate A of eu-ai-act@1"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"referenceBand": {"gateB": "within-unadapted-range"}}, "referenceBand.gateB"),
        ({"referenceBand": {"referenceSha256": None}}, "referenceBand.gateA"),
        ({"referenceBand": {"referenceSha256": "0" * 64}}, "is not served"),
        ({"margin": {"gateBDrawSE": 0.001}}, "margin.gateBDrawSE"),
        ({"margin": {"empiricalUpperBound": 0.01}}, "margin.empiricalUpperBound"),
    ],
)
def test_a_band_that_does_not_follow(site, found, changes, message):
    registry_actions.reference()
    found(("bands", registry_actions.issue_like(site.report(), **changes), message))


def test_a_gate_note_that_does_not_follow(site, found):
    found(("bands", registry_actions.issue_like(site.report(), gateNote="Remarkable."), "gateNote"))


def test_a_changed_reference_revision(site, found):
    registry_actions.reference()
    cert_id = site.report()["certId"]
    ReferenceRevision.objects.update(body=ReferenceRevision.objects.get().body.replace("0.3", "0.2"))
    found(("bands", cert_id, "has another hash"))


def test_a_pool_rewritten_after_its_commitment(site, found):
    PoolMember.objects.filter(bank_id="secret-000").delete()
    Epoch.objects.update(snapshot_sha256=jcs_sha256(Epoch.objects.get().pool_hashes()))
    found(("pools", "eu-ai-act@1", "not the one that was logged"))


def test_a_commitment_with_a_bad_signature(site, found):
    Epoch.objects.update(signature=Epoch.objects.get().signature | {"signature": "A" * 86})
    found(("pools", "eu-ai-act@1", "No key"))


def test_a_commitment_dated_ahead_to_put_off_publication(site, found):
    with later(days=30):
        retire_items(["secret-001"], "Leaked.", "test")
    found(("pools", "eu-ai-act@2", "future"))


@pytest.mark.parametrize(
    "changes",
    [{"expected": {"choice": "a"}}, {"weight": 2}, {"salt": ""}, {"weight": 2, "imported_retired": True}],
    ids=["key", "weight", "salt", "called imported"],
)
def test_a_retired_variant_that_differs_from_its_commitment(site, found, changes):
    retire_items(["secret-001"], "Leaked.", "test")
    BankItem.objects.filter(bank_id="secret-001").update(**changes)
    with later(hours=26):
        found(("variants", "secret-001", "other contents"))


def test_a_variant_withheld_after_its_25_hours(site, aioq, found):
    retire_items(["secret-001"], "Leaked.", "test")
    BankItem.objects.filter(bank_id="secret-001").delete()
    with later(hours=24, minutes=59):
        assert aioq("audit", "--server", SERVER).code == 0
    with later(hours=25, minutes=11):
        found(("variants", "secret-001", "still not published"))


def test_a_variant_published_while_it_is_in_the_pool(site, found, monkeypatch):
    (leaked := BankItem.objects.filter(bank_id="secret-001")).update(retired_at=timezone.now())
    monkeypatch.setattr("evaluation.statistics.exposure.published_retired", lambda pack, now: leaked)
    found(("variants", "secret-001", "still in the pool"))


def test_a_variant_changed_between_epochs(site, found):
    PoolMember.objects.filter(bank_id="secret-001").update(left_in=2)
    BankItem.objects.filter(bank_id="secret-001").update(weight=5)
    publish_epoch(banks.PACK, "test")
    found(("variants", "secret-001", "committed again"))
