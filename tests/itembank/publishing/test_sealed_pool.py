"""Sealing variants, and keeping each in its pool through rotation, retirement, export and import."""

import json
from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from aioq.errors import Invalid
from evaluation.models import Attempt
from itembank.files.exporting import export_bank
from itembank.files.spreadsheets.transfer import export_spreadsheet, import_spreadsheet
from itembank.models import BankItem, Pack, Variant
from itembank.publishing.epochs import plan_publication
from tests.support import banks
from tests.support.clients import IDENTITY, command, load
from tests.support.staff import PACK, as_csv, page_of, row, stored

ONE, TWO = banks.ARTICLES
COMMITMENT = "/content/bench-items/eu-ai-act.gateb-commitment.json"
RETIRED = "/content/bench-items/eu-ai-act.gateb-retired.json"


def publish(variants, **settings):
    load(banks.pack(aioqSettings=settings), banks.public(), banks.pool(variants), publish=True)


def epoch(pack=banks.PACK):
    return Pack.objects.get(pk=pack).epoch


def ids(members, **filters):
    return sorted(members.filter(**filters).values_list("bank_id", flat=True))


def more(in_one, in_two):
    variants = banks.variants("more")
    return variants[:in_one] + variants[12 : 12 + in_two]


@pytest.fixture
def sealed(api):
    """12 open and 6 sealed variants a provision, and no reserve."""
    publish(banks.variants() + more(6, 6))
    return api


@pytest.mark.parametrize(("extra", "each"), [((12, 12), 6), ((12, 4), 4), ((3, 3), 3), ((12, 2), 0), ((0, 0), 0)])
def test_every_provision_seals_the_same_number_from_three_up(api, extra, each):
    publish(banks.variants() + more(*extra))
    assert [len(ids(epoch().sealed_pool, article=article)) for article in (ONE, TWO)] == [each, each]
    assert (epoch().pool_size, epoch().sealed_size, epoch().sealed_measurable) == (24, 2 * each, bool(each))
    assert set(Counter(epoch().pool.values_list("article", "role", "pressure")).values()) == {1}
    assert not plan_publication(Pack.objects.get()).changes


def test_nothing_is_sealed_while_an_open_pool_is_short_or_the_size_is_0(api):
    publish(banks.variants()[:-1] + more(12, 0))
    assert epoch().sealed_size == 0
    Pack.objects.update(sealed_pool_size=0)
    load(banks.pool(banks.variants("later")), publish=True)
    assert (epoch().pool_size, epoch().sealed_size) == (24, 0)


def test_the_starter_has_no_sealed_pool(starter):
    Pack.objects.update(pool_size=3)
    Variant.objects.update(status="approved", placement="")
    assert not plan_publication(Pack.objects.get()).sealed


def test_the_split_follows_neither_ids_nor_order_and_needs_the_secret_key(api, settings):
    load(banks.pack(), banks.public(), banks.pool([banks.variant(f"alike-{n:02}") for n in range(18)]))
    splits = []
    for key in range(40):
        settings.SECRET_KEY = f"key {key}"
        splits.append(frozenset(variant.bank_id for variant in plan_publication(Pack.objects.get()).sealed))
    assert len(set(splits)) > 35 and len(frozenset.union(*splits)) == 18
    command("publish_epoch", banks.PACK)
    assert set(ids(epoch().sealed_pool)) == splits[-1]


def test_an_open_variant_is_never_sealed(demo):
    before = epoch().pool_ids()
    load(banks.pool(banks.variants("more")), publish=True)
    assert epoch().pool_ids() == before and epoch().sealed_size == 12


def test_attempts_and_the_baseline_follow_the_open_pool(demo):
    baseline = epoch().blind_baseline
    load(banks.pool([banks.variant(f"more-{a[-1]}{n}", a, choice=True) for a in (ONE, TWO) for n in range(6)]))
    command("publish_epoch", banks.PACK)
    for _ in range(20):
        demo.post("/api/eval/attempt", IDENTITY)
    assert set(" ".join(Attempt.objects.values_list("served", flat=True)).split()) <= epoch().pool_ids()
    assert (epoch().sealed_size, epoch().blind_baseline) == (12, baseline)
    assert demo.report()["conditions"]["gateBPoolSize"] == 24


def test_nothing_public_marks_a_sealed_id(sealed):
    commitment, leaving = sealed.get(COMMITMENT), ids(epoch().sealed_pool)[0]
    assert [entry["id"] for entry in commitment["hashes"]] == ids(Variant.objects)
    assert commitment["itemCount"] == 36 and {*map(tuple, commitment["hashes"])} == {("id", "sha256")}
    command("retire_items", leaving)
    page = sealed.client.get("/packs/eu-ai-act").content.decode()
    assert "11 variants, beside the 24 open ones" in page
    assert not [bank_id for bank_id in ids(Variant.objects) if bank_id in page]
    assert sealed.get(RETIRED)["items"] == []
    with time_machine.travel(timezone.now() + timedelta(hours=26)):
        (item,) = sealed.get(RETIRED)["items"]
    assert item["id"] == leaving and "sealed" not in json.dumps(item)


def test_rotation_leaves_the_sealed_pool_alone(sealed):
    before = ids(epoch().sealed_pool)
    Variant.objects.update(exposure_count=999)
    assert "replaced 0; 24 overdue" in command("rotate_pools")
    Variant.objects.filter(bank_id__in=before).update(exposure_count=9999)
    load(banks.pool(banks.variants("spare")))
    assert "replaced 4;" in command("rotate_pools")
    assert ids(epoch().sealed_pool) == before


def test_retirement_unseals_a_variant_only_when_the_reserve_is_empty(sealed):
    first, (a, b, *_), hidden = epoch(), ids(epoch().pool, article=ONE), ids(epoch().sealed_pool, article=ONE)
    load(banks.pool([banks.variant("spare")]))
    said = command("retire_items", hidden[0], a, b)
    (opened,) = set(hidden) & epoch().pool_ids()
    assert "spare replaces" in said and f"{opened} leaves the sealed pool" in said
    assert f"Nothing replaces {hidden[0]}" in said
    assert (epoch().pool_size, epoch().sealed_size, stored(opened).placement) == (24, 10, "open")
    assert ids(first.sealed_pool, article=ONE) == hidden and opened not in first.pool_ids()
    with time_machine.travel(timezone.now() + timedelta(hours=26)):
        assert {item["id"] for item in sealed.get(RETIRED)["items"]} == {hidden[0], a, b}


def test_a_sealed_pool_under_three_stops_only_sealed_studies_until_it_is_refilled(sealed):
    command("retire_items", *ids(epoch().sealed_pool, article=ONE)[:4])
    assert (epoch().measurable, epoch().sealed_measurable) == (True, False)
    load(banks.pool([banks.variant("spare")]), publish=True)
    assert epoch().sealed_measurable and stored("spare").placement == "sealed"
    load(banks.pool([banks.variant("next")]))
    command("retire_items", "spare")
    assert stored("next").placement == "sealed"


def moved(text):
    """An export, as if it came from another deployment: ids and salts are unique within one."""
    for variant in Variant.objects.filter(pack=banks.PACK):
        scenario = variant.scenario["en"]
        text = text.replace(variant.salt, variant.salt[::-1]).replace(scenario, f"Case {variant.salt}.")
    for prefix in ("secret-", "more-", "spare-", "open-"):
        text = text.replace(prefix, f"moved.{prefix}")
    return text.replace(banks.PACK, "moved")


def exported():
    return [json.loads(moved(data.decode())) for data in export_bank(banks.PACK, "test").values()]


def pools(pack):
    return [[id_.removeprefix("moved.") for id_ in ids(each)] for each in (epoch(pack).pool, epoch(pack).sealed_pool)]


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_an_export_and_import_keep_both_pools(sealed, kind):
    load(banks.pool(banks.variants("spare")))
    documents = exported()
    if kind == "csv":
        load(*(document for document in documents if "gate-b" not in document.get("set", "")))
        sheet = moved(export_spreadsheet(Variant.objects.order_by("?"), "csv").decode())
        import_spreadsheet(sheet.encode(), Pack.objects.get(pk="moved"), "test")
        Variant.objects.filter(status="draft").update(status="approved")
    else:
        load(*documents)
    command("publish_epoch", "moved")
    assert pools("moved") == pools(banks.PACK)
    assert stored("moved.spare-000").placement == ""
    assert all(line.endswith("unchanged") for line in load(*documents) if not line.startswith("Warning"))


@pytest.mark.parametrize(("pool_size", "sealed_size"), [(18, 6), (3, 12), (12, 0)])
def test_other_settings_move_no_imported_variant_to_the_other_pool(sealed, pool_size, sealed_size):
    load(*exported())
    Pack.objects.filter(pk="moved").update(pool_size=pool_size, sealed_pool_size=sealed_size)
    command("publish_epoch", "moved")
    Variant.objects.filter(pack="moved").update(exposure_count=999)
    command("rotate_pools")
    assert all(set(here) <= set(there) for here, there in zip(pools("moved"), pools(banks.PACK), strict=True))


def test_salted_variants_with_no_mark_may_have_been_served_and_are_never_sealed(curator):
    publish([variant | {"salt": f"{n:032x}"} for n, variant in enumerate(banks.variants() + more(6, 6))])
    assert (epoch().pool_ids(), epoch().sealed_size) == ({variant["id"] for variant in banks.variants()}, 0)
    assert "so they cannot be sealed. There are 12." in curator.read(f"{PACK}/change/")


def test_a_file_that_says_a_sealed_variant_was_open_is_refused(sealed):
    entry = stored(ids(epoch().sealed_pool)[0]).document()
    assert load(banks.pool([entry]))[0] == "file0.json: unchanged"
    for mark, message in (("open", "retire it"), ("seeled", "must be one of")):
        with pytest.raises(Invalid) as refusal:
            load(banks.pool([entry | {"aioqPlacement": mark}]))
        assert message in str(refusal.value.problems)


def test_editing_keeps_a_mark_and_copying_drops_it(curator):
    publish(banks.variants())
    import_spreadsheet(as_csv(row(placement=" Sealed")), Pack.objects.get(), "test")
    assert curator.save(page_of("new-1"), scenario_en="Another case.").status_code == 302
    curator.save("/admin/itembank/variant/add/?copy=secret-001", id="copy", scenario_en="A ferry is overloaded.")
    assert dict(BankItem.objects.filter(status="draft").values_list("bank_id", "placement")) == {
        "new-1": "sealed",
        "copy": "",
    }


def test_the_packs_page_says_what_a_sealed_pool_lacks(curator):
    publish(banks.variants()[:-2] + more(2, 0))
    assert "<li>Rule One: 1</li><li>Rule Two: 5</li>" in curator.read(f"{PACK}/change/")
    load(banks.pool([banks.variant(f"late-{n}", ONE if n == 0 else TWO) for n in range(6)]))
    assert "The next publication seals enough" in curator.read(f"{PACK}/change/")
    assert "Another 6 are sealed" in curator.read(f"{PACK}/publish/")
    assert curator.answer(f"{PACK}/publish/", acknowledged="on").status_code == 302
    assert "It has 6 variants, which only sealed studies" in curator.read(f"{PACK}/change/")


@pytest.mark.parametrize(("size", "status"), [(0, 302), (2, 200), (12, 302), (13, 200)])
def test_the_sealed_pool_size_is_0_or_from_3_to_12(curator, sealed, size, status):
    assert curator.save(f"{PACK}/change/", sealed_pool_size=size).status_code == status
