import pytest

from aioq.formats.canonical import jcs
from registry.models import Leaf
from tests.support.clients import command


def test_every_fact_is_a_leaf_in_its_canonical_form(demo):
    cert_id = demo.report()["certId"]
    command("withdraw_record", cert_id, "--reason", "A mistake.")
    entries = demo.get("/api/log/entries")["entries"]
    facts = [("commitment", "eu-ai-act@1"), ("record", cert_id), ("withdrawal", cert_id)]
    assert [(leaf["kind"], leaf["id"]) for leaf in entries] == facts
    assert [jcs(leaf).decode() for leaf in entries] == [leaf.body for leaf in Leaf.objects.order_by("index")]
    assert demo.get("/api/log/entries", start=1, count=1)["entries"] == entries[1:2]
    assert demo.get("/api/log/entries", start=3)["entries"] == []
    assert demo.get("/api/log/proof/inclusion", id=cert_id.lower())["index"] == 1
    demo.get("/api/log/proof/inclusion", 404, id="eu-ai-act@1", kind="record")


def test_entries_come_a_limited_number_at_a_time(demo, monkeypatch):
    monkeypatch.setattr("registry.log.proofs.MAX_ENTRIES", 1)
    demo.report()
    assert len(demo.get("/api/log/entries", count=5)["entries"]) == 1


@pytest.mark.parametrize(("old", "new"), [(1, 0), (1, 2), (-1, 1), ("", 1), (2**70, 2**70)])
def test_a_consistency_proof_needs_two_sizes_that_the_log_had(demo, old, new):
    demo.get("/api/log/proof/consistency", 400, **{"from": old, "to": new})
