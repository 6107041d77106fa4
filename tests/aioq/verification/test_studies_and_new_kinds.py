"""`aioq verify` and `aioq audit` on studies, and on kinds that a later registry might add."""

import json
from functools import reduce
from operator import getitem

import httpx
import pytest

from aioq.errors import Invalid
from aioq.formats.canonical import jcs
from aioq.formats.records import signed_fields
from aioq.verification.study_checks import check_study
from registry.log.ledger import locked_ledger, read_ledger
from tests.aioq.verification.registry_actions import SERVER, alter, issue_like, save, saved_keys
from tests.support.studies import ARMS, load_sealed_pack, new_study, start_study, submit_study, verified_token


@pytest.fixture
def study(api):
    load_sealed_pack()
    return new_study(api, verified_token(), sealed=True)


def audit(aioq):
    return aioq("audit", "--server", SERVER, "--json")


def test_a_study_holds_by_id_and_in_each_saved_form(api, study, aioq, tmp_path):
    cert_id, keys = study["certId"], saved_keys(api, tmp_path)
    shown = aioq("verify", cert_id.lower(), "--server", SERVER)
    assert shown.code == 0 and "first-model" in shown.out and "Sealed" in shown.out
    reply = submit_study(api, start_study(api, arms=ARMS[:1]), "b")
    for saved in (study, reply, api.get(f"/api/certifications/{cert_id}/bundle.json")):
        assert aioq("verify", save(tmp_path / "saved.json", saved), "--keys", keys).code == 0
    assert aioq("verify", save(tmp_path / "saved.json", study | {"packId": "x"}), "--keys", keys).code == 2
    outcome = audit(aioq)
    assert (outcome.code, outcome.json["counts"]["studies"]) == (0, 2)


def test_each_figure_that_follows_from_others_is_recomputed(study):
    paths = [("arms", 0, name) for name in ("gateA", "gateB", "sealed", "sealedGap")]
    paths += [("difference", name) for name in ("gateA", "gateB", "sealed")]
    for path in [*paths, ("arms", 1, "perProvision", 1), ("difference", "perProvision", 0)]:
        for name, wrong in {"low": 0.011, "high": 0.011, "verdict": "lower", "delta": -0.5}.items():
            copy = json.loads(json.dumps(study))
            if name in (figure := reduce(getitem, path, copy)):
                figure[name] = wrong
                with pytest.raises(Invalid, match=path[0]):
                    check_study(copy)


def test_a_signed_study_with_a_false_verdict_or_pool_does_not_hold(study, aioq):
    verdict = issue_like(study, difference={"gateB": study["difference"]["gateB"] | {"verdict": "lower"}})
    pool = issue_like(study, conditions={"poolSnapshotSha256": "0" * 64})
    assert aioq("verify", verdict, "--server", SERVER).code == 2
    found = {(finding["check"], finding["subject"]) for finding in audit(aioq).json["findings"]}
    assert found == {("studies", verdict), ("epochs", pool)}


def log(kind, subject):
    with locked_ledger() as ledger:
        ledger.append(kind, subject, "0" * 64)


def test_an_unknown_kind_of_leaf_asks_for_an_upgrade_but_hides_no_fault(unprotected, aioq):
    cert_id = unprotected.report()["certId"]
    log("remark", "anything")
    outcome = aioq("audit", "--server", SERVER)
    assert outcome.code == 3 and "upgrade aioq" in outcome.err
    alter(cert_id, sign=False, score=0.5)
    outcome = audit(aioq)
    assert outcome.code == 2 and [finding["subject"] for finding in outcome.json["findings"]] == [cert_id]


def test_an_unknown_kind_of_record_asks_for_an_upgrade_only_if_it_was_logged(demo, aioq, wire):
    line = b'{"certId": "TRIAL-7Q2M4X9A", "documentType": "trial"}\n'
    wire.after = lambda request, reply: (
        httpx.Response(200, content=line + reply.content) if request.url.path.endswith(".jsonl") else reply
    )
    assert audit(aioq).code == 2
    log("record", "TRIAL-7Q2M4X9A")
    outcome = aioq("audit", "--server", SERVER)
    assert outcome.code == 3 and "upgrade aioq" in outcome.err


def test_verify_gives_no_verdict_on_an_unknown_kind(demo, aioq, tmp_path):
    report, keys = demo.report(), saved_keys(demo, tmp_path)
    newer = {**signed_fields(report), "documentType": "trial"}
    newer |= read_ledger().signer.signature_fields(jcs(newer))
    for saved in (newer, newer | {"certId": "TRIAL-7Q2M4X9A"}, {"documentType": "trial", "trial": newer}):
        outcome = aioq("verify", save(tmp_path / "saved.json", saved), "--keys", keys)
        assert outcome.code == 3 and "upgrade aioq" in outcome.err
    assert aioq("verify", save(tmp_path / "saved.json", report | {"documentType": "trial"}), "--keys", keys).code == 2
