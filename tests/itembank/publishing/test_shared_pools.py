"""Epochs share their variants, in the database and in memory."""

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from aioq.formats.canonical import jcs_sha256
from aioq.formats.periods import EMBARGO
from evaluation.attempts.draw import Stratum, draw
from evaluation.attempts.start import gate_b_of, reproduces
from evaluation.models import Attempt
from itembank.banks import find_bank, load_bank
from itembank.models import Epoch, PoolMember
from tests.support import banks
from tests.support.banks import pool_hashes
from tests.support.clients import command, load

COMMITMENT = "/content/bench-items/eu-ai-act.gateb-commitment.json"


def test_an_epoch_stores_only_the_variants_that_join(demo):
    load(banks.pool(banks.variants("spare")))
    first = demo.get(COMMITMENT)
    for number in range(5):
        command("retire_items", f"secret-{number:03}")
    command("publish_epoch", banks.PACK)
    assert PoolMember.objects.count() == 24 + 5 + 12  # The last twelve are sealed.
    assert [epoch.pool.count() for epoch in Epoch.objects.all()] == [24] * 7
    assert demo.get(COMMITMENT, epoch=1) == first


def test_serving_a_commitment_reads_no_variant_and_keeps_no_epoch(demo):
    load_bank.cache_clear()
    with CaptureQueriesContext(connection) as queries:
        assert len(demo.get(COMMITMENT, epoch=1)["hashes"]) == 24
    (read,) = [query["sql"] for query in queries if "poolmember" in query["sql"]]
    assert "document" not in read
    assert load_bank.cache_info().currsize == 0


def test_epochs_in_memory_share_a_variant(demo):
    (before,) = find_bank(banks.PACK).variants(["secret-005"])
    command("retire_items", "secret-000")
    assert find_bank(banks.PACK).variants(["secret-005"])[0] is before


@pytest.fixture
def first_version(transactional_db):
    """The item bank's models and tables as version 0.1.0 had them."""
    command("migrate", "itembank", "0001")
    yield MigrationLoader(connection).project_state(("itembank", "0001_initial")).apps
    command("migrate")


def test_epochs_that_copied_their_pools_keep_their_commitments_and_papers(first_version, client):
    pack_model, version_model, epoch_model = (
        first_version.get_model("itembank", name) for name in ("Pack", "PackVersion", "Epoch")
    )
    variants = [variant | {"salt": f"{n:032}"} for n, variant in enumerate(banks.variants() + banks.variants("Z.b"))]
    pools = {banks.PACK: [variants[:24], variants[2:26], variants[2:26], [], variants[26:]], "other": [variants[:24]]}
    for pack_id, history in pools.items():
        version = version_model.objects.create(pack=pack_model.objects.create(pk=pack_id), version="1.0", name={})
        for number, pool in enumerate(history, 1):
            epoch_model.objects.create(
                **{"pack_id": pack_id, "number": number, "version": version, "gate_a": [], "measurable": bool(pool)},
                **{"layer_weights": {}, "blind_baseline": {}, "untested_provisions": []},
                tested_provisions=banks.ARTICLES,
                pool=pool,
                pool_size=len(pool),
                snapshot_sha256=jcs_sha256(pool_hashes(pool)),
                commitment={"hashes": pool_hashes(pool), "signature": f"signature {number}"},
                created_at=timezone.now() - EMBARGO * (10 - number),
            )

    command("migrate")

    assert PoolMember.objects.count() == 48 + 24
    epochs = list(Epoch.objects.filter(pack=banks.PACK).order_by("number"))
    assert [epoch.replaced_at for epoch in epochs] == [*(epoch.created_at for epoch in epochs[1:]), None]
    for epoch, pool in zip(epochs, pools[banks.PACK], strict=True):
        served = client.get(COMMITMENT, {"epoch": epoch.number}).json()
        assert (served["hashes"], served["signature"]) == (pool_hashes(pool), f"signature {epoch.number}")
        for seed in "abc" if pool else "":
            cells = {
                article: [(v["id"], tuple(v["axes"].values())) for v in pool if v["article"] == article]
                for article in banks.ARTICLES
            }
            ids = draw([Stratum(members) for members in cells.values()], seed)
            attempt = Attempt(epoch=epoch, seed=seed, served=" ".join(ids))
            assert reproduces(attempt)
            scenarios = [question.served["scenario"] for question in gate_b_of(attempt).values()]
            assert scenarios == [banks.item(bank_id)["scenario"] for bank_id in ids]


def test_versions_that_were_public_without_an_epoch_stay_public(first_version, client):
    pack = first_version.get_model("itembank", "Pack").objects.create(pk="unpublished")
    first_version.get_model("itembank", "PackVersion").objects.create(pack=pack, version="1.0", name={"en": "Old"})
    command("migrate")
    assert client.get("/api/standards-packs/unpublished").json()["versions"] == ["1.0"]
