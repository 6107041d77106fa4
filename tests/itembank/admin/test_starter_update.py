"""A registry that holds the earlier starter pack, and how it moves to the one that ships."""

import json

import pytest

from aioq.errors import Invalid
from itembank import starter
from itembank.models import BankItem, Epoch, Pack, PackVersion, Variant
from itembank.publishing.epochs import plan_publication
from itembank.publishing.retirement import retire_items
from tests.support import banks
from tests.support.clients import command, load
from tests.support.staff import Staff, member, stored, text_of

PAGE, OFFER = (f"/admin/itembank/pack/eu-ai-act/{page}/" for page in ("change", "starter"))
NEW_POOL = {f"starter2-b-{n:03}" for n in range(1, 97)}


def earlier_files(**settings):
    """Only its scenarios still ship, so the rest is the present one's. tests/upgrade has the real thing."""
    pack, public, pool = (
        json.loads((starter.FOLDER / f"eu-ai-act.{kind}.json").read_text().replace("starter2-", "starter-"))
        for kind in ("pack", "public", "pool")
    )
    for item in public["items"] + pool["items"]:
        item["scenario"] = starter.earlier_scenarios()[item["id"]]
    return pack | {"version": "0.0.1", "aioqSettings": settings}, public | {"packVersion": "0.0.1"}, pool


@pytest.fixture
def earlier(api):
    """With a reserve, of which none may join a later pool."""
    load(*earlier_files(pool_size=11), publish=True)
    return api


def add_own(*ids):
    article = Variant.objects.filter(status="active").earliest("pk").article
    load(banks.pool([banks.variant(id_, article) | {"packId": "eu-ai-act"} for id_ in ids]) | {"packId": "eu-ai-act"})


def pool():
    return set(Pack.objects.get().epoch.pool_ids())


def test_the_first_page_tells_of_the_offer_until_it_is_taken(earlier, curator):
    assert "newer starter" in curator.read("/admin/")
    curator.answer(OFFER)
    assert "newer starter" not in curator.read("/admin/")


def test_the_offer_previews_and_then_replaces_every_item_once(earlier, curator):
    add_own("correction")
    retire_items(
        [old := Variant.objects.filter(status="active").earliest("pk").bank_id],
        "Wrong.",
        "test",
        replacements={old: "correction"},
    )
    paper, before = earlier.start(), pool()
    assert OFFER in curator.read(PAGE)
    question = curator.client.get(OFFER)
    assert "The pool loses 88" in text_of(question)
    assert (PackVersion.objects.count(), Epoch.objects.count()) == (1, 2)
    for _ in range(2):
        assert curator.confirm(question).status_code == 302
    assert (Epoch.objects.count(), len(pool())) == (3, 88)
    assert {stored(bank_id).status for bank_id in (*before, "starter-a-01")} == {"retired"}
    assert earlier.submit(paper).json()["scoreReport"]["packVersion"] == "0.0.1"
    report = earlier.report()
    assert (report["packVersion"], report["conditions"]["poolVisibility"]) == ("0.0.2", "public")
    assert OFFER not in curator.read(PAGE) and "_confirm" not in curator.read(OFFER)
    retire_items(pool(), "Leaked.", "test")
    assert len(pool()) == 8 and pool() < NEW_POOL


def test_the_versions_do_not_mix_between_an_import_and_its_publication(earlier):
    command("import_bank", str(starter.FOLDER))
    retire_items(sorted(pool())[:30], "Leaked.", "test")
    assert pool().isdisjoint(NEW_POOL)
    command("import_bank", str(starter.FOLDER), "--publish")
    assert len(pool()) == 88 and pool() < NEW_POOL
    assert plan_publication(Pack.objects.get()).changes == []


@pytest.mark.parametrize("own", ["variants", "pool", "version"])
def test_a_pack_with_work_of_its_own_gets_no_offer_even_from_an_open_page(earlier, curator, own):
    question = curator.client.get(OFFER)
    if own == "version":
        load(earlier_files()[0] | {"version": "0.0.2", "name": {"en": "Ours"}})
    else:
        add_own("own-1", "own-2", "own-3")
    if own == "pool":
        command("publish_epoch", "eu-ai-act")
    before = Epoch.objects.count(), BankItem.objects.count()
    assert "This is only for a pack" in text_of(curator.confirm(question))
    assert (Epoch.objects.count(), BankItem.objects.count()) == before
    assert OFFER not in curator.read(PAGE)


def test_a_pack_that_needs_a_second_approver_only_imports(earlier, curator):
    Pack.objects.update(second_approver=True)
    assert "not published yet" in curator.read(OFFER)
    curator.answer(OFFER)
    assert (stored("starter2-b-001").status, Epoch.objects.count()) == ("draft", 1)


def test_only_those_who_may_publish_can_take_it(earlier):
    assert Staff(member("Moderators")).client.get(OFFER).status_code == 403


def test_the_earlier_scenarios_stay_out_of_a_private_pool(demo):
    text = starter.earlier_scenarios()["starter-b-007"]["en"]
    with pytest.raises(Invalid, match="nearly the same as that of the starter item starter-b-007"):
        load(banks.pool([banks.variant("copy") | {"scenario": {"en": f"Note well. {text}"}}]))
