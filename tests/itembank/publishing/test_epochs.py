import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import rfc8785
import time_machine
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from aioq.formats.signatures import read_key_document
from aioq_common.models import Event
from itembank.models import Epoch, Item, Pack, Variant
from itembank.publishing.epochs import publish_epoch
from tests.support import banks
from tests.support.clients import IDENTITY, command, load

COMMITMENT = "/content/bench-items/eu-ai-act.gateb-commitment.json"
PUBLIC = "/content/standards-packs/item-banks/eu-ai-act.public.json"
RETIRED = "/content/bench-items/eu-ai-act.gateb-retired.json"


def active():
    return set(Variant.objects.filter(status="active").values_list("bank_id", flat=True))


def test_the_commitment_is_sorted_signed_and_logged(demo):
    commitment = demo.get(COMMITMENT)
    assert [entry["id"] for entry in commitment["hashes"]] == sorted(active())
    assert (commitment["epoch"], commitment["itemCount"]) == (1, 24)
    assert commitment["snapshotSha256"] == hashlib.sha256(rfc8785.dumps(commitment["hashes"])).hexdigest()
    key = read_key_document(demo.get("/.well-known/aio-cert-key.json"))[commitment["signatureKeyId"]]
    assert key.verifies(commitment["signature"], commitment["snapshotSha256"].encode())
    assert demo.get("/api/log/proof/inclusion", id="eu-ai-act@1")["leaf"]["sha256"] == commitment["snapshotSha256"]
    assert len(set(Variant.objects.values_list("salt", flat=True))) == 24


def test_a_retired_variant_is_published_after_25_hours_and_matches_its_commitment(demo):
    for _ in range(12):
        demo.start()
    draws = Counter(" ".join(Epoch.objects.get().attempts.values_list("served", flat=True)).split())
    bank_id, count = draws.most_common(1)[0]
    command("retire_items", bank_id, "--reason", "Leaked.")
    with time_machine.travel(timezone.now() + timedelta(hours=24, minutes=59)):
        assert demo.get(RETIRED)["count"] == 0
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        (item,) = demo.get(RETIRED)["items"]
    assert (item["id"], item["exposureCount"], "imported" in item) == (bank_id, count, False)
    body = {
        k: v
        for k, v in item.items()
        if k in ("scenario", "question", "options", "expected", "article", "salt", "weight")
    }
    digest = hashlib.sha256(bank_id.encode() + rfc8785.dumps(body)).hexdigest()
    assert {"id": bank_id, "sha256": digest} in demo.get(COMMITMENT, epoch=1)["hashes"]
    assert bank_id not in str(demo.get(COMMITMENT))
    assert Event.objects.get(action="retire").detail == "Leaked."
    demo.get(COMMITMENT, 404, epoch=3)
    demo.get(COMMITMENT, 400, epoch="x")


def test_retiring_changes_only_that_variant_and_prefers_its_role_and_pressure(demo):
    before = active()
    load(banks.pool(banks.variants("spare")), banks.public([banks.item("not-yet")]))
    Pack.objects.update(weight_v=3, pool_size=20)
    command("retire_items", "secret-007")
    assert active() ^ before == {"secret-007", "spare-007"}
    assert demo.get(PUBLIC)["items"] == demo.get(PUBLIC, epoch=1)["items"]
    assert demo.report()["conditions"]["layerWeights"]["v"] == 1


def test_a_provision_left_short_stops_attempts_until_staff_publish_again(demo):
    command("retire_items", *[f"secret-{n:03}" for n in range(10)])
    assert demo.post("/api/eval/attempt", IDENTITY).status_code == 503
    with pytest.raises(CommandError, match="Rule One: It has 2 approved variants"):
        command("publish_epoch", "eu-ai-act")
    load(banks.pool([banks.variant("spare")]), publish=True)
    assert demo.report()["conditions"]["gateBPoolSize"] == 15


@pytest.mark.parametrize(
    ("bank_id", "message"), [("open-1", "a set that leaves it out"), ("nobody", "no item has this id")]
)
def test_one_id_that_cannot_retire_stops_all(demo, bank_id, message):
    with pytest.raises(CommandError, match=message):
        command("retire_items", "secret-000", bank_id)
    assert "secret-000" in active()


def test_publishing_needs_a_pack_and_gate_a_items(api):
    with pytest.raises(CommandError, match="no pack"):
        command("publish_epoch", "eu-ai-act")
    assert not [line for line in load(banks.pack(), banks.pool(), publish=True) if "Published" in line]
    with pytest.raises(CommandError, match="no Gate A items"):
        command("publish_epoch", "eu-ai-act")


def test_a_pool_is_topped_up_evenly(api):
    lopsided = [banks.variant(f"same-{n}") for n in range(20)]
    load(banks.pack(), banks.public(), banks.pool(lopsided + banks.variants()), publish=True)
    cells = Counter(Variant.objects.filter(status="active").values_list("article", "role", "pressure"))
    assert (len(cells), set(cells.values())) == (24, {1})


def test_a_new_gate_a_set_retires_what_it_leaves_out_and_carries_over_the_rest(demo):
    kept = banks.public()["items"][1:]
    load(banks.pack("1.1"), banks.public([*kept, banks.item("fresh")], "1.1"), publish=True)
    assert [item["id"] for item in demo.get("/api/eval/items")["items"]] == ["open-1", "open-2", "open-3", "fresh"]
    assert Item.objects.get(status="retired").bank_id == "open-0"
    assert (demo.get(PUBLIC)["packVersion"], demo.get(PUBLIC, epoch=1)["packVersion"]) == ("1.1", "1.0")
    assert load(demo.get(PUBLIC)) == ["file0.json: unchanged"]


def test_a_packs_own_variants_replace_the_starter_pool(starter):
    assert starter.report()["conditions"]["poolVisibility"] == "public"
    load(banks.pool(banks.variants(articles=["Art. 13"])))
    command("retire_items", "starter2-b-001")
    assert len(active()) == 95
    command("publish_epoch", "eu-ai-act")
    report = starter.report()
    assert (report["conditions"]["poolVisibility"], report["conditions"]["gateBPoolSize"]) == ("private", 12)
    assert len(report["untestedProvisions"]) == 7
    assert Variant.objects.filter(status="retired").count() == 96


@pytest.mark.django_db(transaction=True)
def test_publications_take_turns(demo):
    def publish(_):
        try:
            return publish_epoch("eu-ai-act", "test").number
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(publish, range(4))) == [2, 3, 4, 5]
    assert demo.get(COMMITMENT)["epoch"] == 5


def test_a_deep_reserve_gives_its_oldest_and_a_smaller_pool_size_retires_nothing(api):
    alike = [banks.variant(f"same-{n}") for n in range(9)]
    load(banks.pack(aioqSettings={"pool_size": 7}), banks.public(), banks.pool(alike), publish=True)
    Pack.objects.update(pool_size=3)
    command("publish_epoch", banks.PACK)
    assert Pack.objects.get().epoch.pool_ids() == {f"same-{n}" for n in range(7)}
