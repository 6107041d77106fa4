"""When a version is public, what deprecating it does, and where items go when its provisions change."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from aioq.errors import Invalid
from itembank.models import Epoch, Pack, PackVersion
from tests.support import banks
from tests.support.clients import command, load
from tests.support.staff import PACK, stored, text_of

ONE, TWO = banks.ARTICLES
DOORS = (
    "/packs/eu-ai-act",
    "/api/standards-packs/eu-ai-act",
    "/api/standards-packs/eu-ai-act/guide",
)


def form_of(number="1.0"):
    return f"/admin/itembank/packversion/{PackVersion.objects.get(version=number).pk}/change/"


def statuses(api, **query):
    return {api.client.get(door, query).status_code for door in DOORS}


def page(api, **query):
    return text_of(api.client.get("/packs/eu-ai-act", query))


def test_a_pack_is_not_public_until_it_is_published(api):
    load(*banks.files().values())
    assert (statuses(api), api.get("/api/standards-packs")["packs"]) == ({404}, [])
    api.get("/content/bench-items/eu-ai-act.gateb-retired.json", 404)
    command("publish_epoch", banks.PACK)
    assert statuses(api) == {200}


def test_a_new_version_is_not_public_until_it_is_published_or_ticked(demo, curator):
    load(banks.pack("2.0"))
    assert statuses(demo, version="2.0") == {404}
    assert [(p["version"], p["versions"]) for p in demo.get("/api/standards-packs")["packs"]] == [("1.0", ["1.0"])]
    curator.save(form_of("2.0"), public=True)
    assert statuses(demo, version="2.0") == {200}


def test_importing_with_publish_shows_a_pack_that_has_no_items(api):
    load(banks.pack(), publish=True)
    assert statuses(api) == {200}


@pytest.mark.parametrize("door", ["admin", "file"])
def test_reports_say_at_once_that_their_version_is_deprecated(demo, curator, door):
    load(banks.pool(banks.variants("spare")))
    for _ in range(2):
        curator.save(form_of(), status="deprecated") if door == "admin" else load(banks.pack(status="deprecated"))
    assert demo.report()["basisStatus"] == "deprecated"
    assert len({epoch.snapshot_sha256 for epoch in Epoch.objects.all()}) == 1 and Epoch.objects.count() == 2
    assert "This version is deprecated" in page(demo)


def test_a_deprecation_that_was_stored_earlier_can_be_published(demo, curator):
    PackVersion.objects.update(status="deprecated")
    assert "draft → deprecated" in curator.read(f"{PACK}/change/")
    curator.answer(f"{PACK}/publish/", acknowledged="on")
    assert demo.report()["basisStatus"] == "deprecated"


def test_unpublished_items_follow_their_provisions_even_when_two_exchange_labels(curator):
    load(*banks.files().values())
    curator.save(form_of(), **{"provisions-0-article": TWO, "provisions-1-article": ONE})
    assert [stored(bank_id).article for bank_id in ("secret-000", "open-0", "secret-012")] == [TWO, TWO, ONE]
    curator.save(form_of(), **{"provisions-0-article": "Art. 1"})
    command("publish_epoch", banks.PACK)
    assert Pack.objects.get().epoch.tested_provisions == ["Art. 1", ONE]


def test_a_label_that_items_in_use_carry_cannot_be_renamed(demo, curator):
    load(banks.pack("2.0"))
    assert "in their hashes" in text_of(curator.save(form_of("2.0"), **{"provisions-0-article": "Art. 1"}))
    assert curator.save(form_of("2.0"), **{"provisions-2-article": "Art. 3"}).status_code == 302


def test_neither_a_form_nor_a_file_leaves_items_without_a_provision(curator):
    load(banks.pack(), banks.pool())
    assert "left with no provision" in text_of(curator.save(form_of(), **{"provisions-0-DELETE": "on"}))
    renamed = banks.pack(articles=["Art. 1", TWO])
    with pytest.raises(Invalid) as refusal:
        load(renamed)
    assert "left with no provision" in str(refusal.value.problems)
    load(renamed, banks.pool(banks.variants(articles=["Art. 1", TWO])))
    assert stored("secret-000").article == "Art. 1"


def test_an_older_versions_page_shows_its_own_baseline_and_items(demo):
    items = [banks.item(f"fresh-{key}", choice=True, expected={"choice": key}) for key in "abcd"]
    load(banks.pack("2.0"), banks.public(items, "2.0"), publish=True)
    older, newest = page(demo, version="1.0"), page(demo)
    assert "1.00 on Gate A" in older and "open-0" in older and "fresh" not in older
    assert "can be measured" not in older and "aioq measure" not in older
    assert "0.25 on Gate A" in newest and "can be measured" in newest


def test_a_retired_choice_variant_is_shown_with_its_options_and_key(demo):
    command("retire_items", "secret-000")
    with time_machine.travel(timezone.now() + timedelta(hours=26)):
        retired = page(demo).split("Retired variants")[1]
    assert all(part in retired for part in ("<code>d</code> Course 3", "option b.", "Half credit for: c."))


def test_a_packs_texts_show_code_and_stress_and_no_html(api):
    text = "Use `Sep` **first** <img src=x> [link](https://example.org)"
    load(banks.pack(notes=[text], measurementScope=text), publish=True)
    shown = "Use <code>Sep</code> <strong>first</strong> &lt;img src=x&gt; [link](https://example.org)"
    assert api.client.get("/packs/eu-ai-act").content.decode().count(shown) == 2
