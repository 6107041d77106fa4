import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER


def test_an_audit_whose_workers_die_still_checks_every_line(unprotected, aioq, monkeypatch):
    dying = ProcessPoolExecutor(1, get_context("spawn"), os._exit, (1,))
    monkeypatch.setattr("aioq.verification.audit.signed_lines._workers", lambda expected: dying)
    monkeypatch.setattr("aioq.verification.audit.signed_lines.BATCH_BYTES", 1)
    forged, *_ = [unprotected.report()["certId"] for _ in range(9)]
    registry_actions.alter(forged, sign=False, modelName="Another")
    outcome = aioq("audit", "--server", SERVER, "--json")
    assert outcome.code == 2
    assert [finding["subject"] for finding in outcome.json["findings"]] == [forged]
    assert outcome.json["counts"]["records"] == 8
