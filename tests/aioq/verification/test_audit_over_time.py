"""A registry that changes during an audit, and between two of them."""

import json
from datetime import timedelta
from itertools import count

import pytest
import time_machine
from django.utils import timezone

from aioq.formats.signatures import b64url
from itembank.publishing.retirement import retire_items
from registry.log.ledger import read_ledger, rotate_signing_key
from registry.models import Leaf, LogHead, SigningKey
from registry.withdrawal import withdraw_record
from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER
from tests.support import banks
from tests.support.clients import load


def test_a_registry_that_changes_before_every_request_raises_no_alarm(demo, aioq, wire, tmp_path, monkeypatch):
    monkeypatch.setattr("aioq.verification.audit.log.PAGE", 16)
    model = demo.report("b")
    steps, issued, withdrawn = count(), [registry_actions.history(demo)["banded"]], []

    def change(request):
        if (step := next(steps)) >= 14:
            return
        rotate_signing_key("test")
        if withdrawn:
            withdraw_record(withdrawn.pop(), "Personal data.", "test", hide=True)
        withdrawn.append(withdraw_record(issued.pop(), "Wrong name.", "test").cert_id)
        issued.append(registry_actions.issue_like(model))
        registry_actions.certificate(f"AIO-C0-{step}")
        if step % 3 == 0:
            retire_items([f"secret-{step + 2:03}"], "Leaked.", "test")
            demo.report("b")

    wire.before = change
    outcome = aioq("audit", "--server", SERVER, "--state", tmp_path / "state", "--json")
    assert (outcome.code, outcome.json["findings"]) == (0, [])
    assert outcome.json["checkpoint"]["size"] < read_ledger().tree.size
    assert aioq("audit", "--server", SERVER, "--state", tmp_path / "state").code == 0


@pytest.mark.parametrize("when", ["registry.jsonl", "/registry", "AIO-S0-"])
@pytest.mark.parametrize("hide", [False, True])
def test_a_withdrawal_just_before_any_look_at_a_record_raises_no_alarm(demo, aioq, wire, when, hide):
    cert_id = demo.report("b")["certId"]
    if hide:
        withdraw_record(cert_id, "Wrong name.", "test")

    def change(request):
        if request.url.path.endswith((when, f"{when}{cert_id[7:]}")):
            wire.before = lambda request: None
            withdraw_record(cert_id, "Abuse.", "test", hide=hide)

    wire.before = change
    outcome = aioq("audit", "--server", SERVER, "--json")
    assert (outcome.code, outcome.json["counts"]["withdrawals"]) == (0, 1)
    assert wire.before is not change


def test_a_log_that_shrinks_during_the_audit_is_a_finding(unprotected, aioq, wire, tmp_path):
    cert_id = unprotected.report("b")["certId"]

    def change(request):
        if len(wire.requests) == 4:
            registry_actions.erase(cert_id)

    wire.before = change
    outcome = aioq("audit", "--server", SERVER, "--state", tmp_path / "state")
    assert outcome.code == 2
    assert "shrank" in outcome.out


@pytest.fixture
def state(unprotected, aioq, tmp_path):
    """The state file of a first audit, of a report and a certificate."""
    unprotected.report("b")
    registry_actions.certificate()
    outcome = aioq("audit", "--server", SERVER, "--state", path := tmp_path / "audit.json")
    assert outcome.code == 0
    assert "Nothing was saved before" in outcome.out
    return path


@pytest.fixture
def broken(aioq, state):
    """Asserts that the audit says this, and leaves the state file as it was."""

    def audit(message):
        before = state.read_bytes()
        outcome = aioq("audit", "--server", SERVER, "--state", state)
        assert outcome.code == 2
        assert message in outcome.out
        assert state.read_bytes() == before

    return audit


def test_the_state_follows_a_log_that_grew_and_rotated_its_key(demo, aioq, state):
    rotate_signing_key("test")
    report = demo.report("b")
    outcome = aioq("audit", "--server", SERVER, "--state", state)
    assert outcome.code == 0
    assert "extends the saved checkpoint of size 3" in outcome.out
    assert json.loads(state.read_text())["checkpoint"].split("\n")[1] == "4"
    assert aioq("verify", registry_actions.save(state.with_name("report.json"), report), "--keys", state).code == 0


def test_only_the_state_shows_a_record_that_was_erased_without_trace(demo, aioq, broken):
    registry_actions.erase(Leaf.objects.get(index=1).subject)
    assert aioq("audit", "--server", SERVER).code == 0
    broken("shrank from 3 leaves to 2")
    for _ in range(2):
        demo.report("b")
        broken("first 3 leaves are no longer those")


def test_a_changed_origin(broken):
    LogHead.objects.update(origin="registry.test/log/new")
    broken("is now registry.test/log/new")


def test_a_dropped_key(aioq, state, broken):
    spare = rotate_signing_key("test")
    rotate_signing_key("test")
    assert aioq("audit", "--server", SERVER, "--state", state).code == 0
    SigningKey.objects.filter(kid=spare).delete()
    broken(f"{spare}: This key is no longer published")


@pytest.mark.parametrize("changes", [{"legacy_only": False}, {"x": b64url(bytes(range(32)))}])
def test_a_changed_key(broken, changes):
    SigningKey.objects.filter(legacy_only=True).update(**changes)
    broken("This key has changed")


def test_a_checkpoint_that_the_leaves_do_not_give_is_not_saved(demo, broken):
    Leaf.objects.filter(subject=demo.report("b")["certId"]).update(body="{}")
    broken("do not give the signed root")


@pytest.mark.parametrize("text", ["", "notes", "[]", '{"keys": []}', '{"keys": [], "checkpoint": 3}'])
def test_a_file_that_is_no_state_is_left_alone(api, aioq, tmp_path, text):
    (path := tmp_path / "notes").write_text(text)
    outcome = aioq("audit", "--server", SERVER, "--state", path)
    assert (outcome.code, path.read_text()) == (3, text)
    assert "not a state file" in outcome.err


def test_sealing_unsealing_and_retiring_a_sealed_variant_raise_no_alarm(demo, aioq):
    load(banks.pool(banks.variants("more")[:3] + banks.variants("more")[12:15]), publish=True)
    retire_items(["secret-000", "more-012"], "Leaked.", "test")
    assert demo.report()["conditions"]["gateBPoolSize"] == 24
    with time_machine.travel(timezone.now() + timedelta(hours=26)):
        outcome = aioq("audit", "--server", SERVER, "--json")
    assert (outcome.code, outcome.json["findings"]) == (0, [])
    assert outcome.json["counts"]["retiredVariants"] == 2
