"""Public text stays out of private pools, at every door and at publication."""

import json

import pytest

from aioq.errors import Invalid
from itembank import starter as starter_pack
from itembank.copies import copied_variants
from itembank.files.exporting import export_bank
from itembank.files.spreadsheets.transfer import export_spreadsheet, import_spreadsheet
from itembank.models import BankItem, Epoch, Pack
from itembank.publishing.epochs import publish_epoch
from itembank.publishing.retirement import replace_variant, retire_items
from tests.support import banks
from tests.support.clients import command, load
from tests.support.staff import ITEMS, PACK, VARIANTS, actions_on, as_csv, choice_row, page_of, row, stored, text_of

TEXT = (
    "A ferry company plans its crews with a scheduling system. On Monday a deckhand reports that it gave her three "
    "night shifts in a row, and the manager wants to wait for the vendor's next update before anyone looks into it."
)
EDITED = TEXT.replace("Monday", "Friday").replace("deckhand", "cook").rstrip(".")


def planted(bank_id, text):
    """Gives a stored item a scenario, as a deployment may hold from before the check."""
    BankItem.objects.filter(bank_id=bank_id).update(scenario={"en": text})


def pool_ids():
    return Pack.objects.get(pk=banks.PACK).epoch.pool_ids()


def by_json(curator, text):
    with pytest.raises(Invalid) as refusal:
        load(banks.pool([banks.variant("new-1", scenario={"en": text})]))
    return str(refusal.value)


def by_sheet(curator, text):
    return text_of(curator.upload({"items.csv": as_csv(row(scenario_en=text))}))


def by_form(curator, text):
    return text_of(curator.save(f"{VARIANTS}add/?copy=secret-001", scenario_en=text))


def by_editing(curator, text):
    curator.save(f"{VARIANTS}add/?copy=secret-001", scenario_en="Something else.")
    return text_of(curator.save(page_of("secret-001-2"), scenario_en=text))


@pytest.mark.parametrize("door", [by_json, by_sheet, by_form, by_editing])
def test_each_door_refuses_a_near_copy_and_names_the_original(demo, curator, door):
    planted("secret-004", TEXT)
    assert "nearly the same as that of the active variant secret-004" in door(curator, EDITED)
    assert not BankItem.objects.filter(scenario__en=EDITED).exists()


def test_gate_a_starter_and_retired_scenarios_are_public(demo):
    planted("open-1", TEXT)
    assert "Gate A item open-1" in by_json(None, EDITED)
    retire_items(["secret-002"], "", "test")
    assert "retired variant secret-002" in by_json(None, stored("secret-002").scenario["en"].upper().rstrip("."))
    bank_id, scenario = next(iter(starter_pack.scenarios().items()))
    assert f"starter item {bank_id}" in by_json(None, f"Note well. {scenario['en']}")


def test_another_packs_published_text_is_public_too(demo):
    load(banks.pack() | {"id": "other"})
    with pytest.raises(Invalid, match="Gate A item open-1"):
        load(banks.pool([banks.variant("new", scenario=stored("open-1").scenario)]) | {"packId": "other"})


def test_a_copy_is_found_wherever_its_original_stands_in_the_import(demo, curator):
    public = row("public", gate="A", role="", pressure="", scenario_en=TEXT)
    assert "Gate A item public" in text_of(curator.upload({"items.csv": as_csv(row(scenario_en=EDITED), public)}))
    retired = banks.pool([banks.variant("old", scenario={"en": TEXT})]) | {"set": "private-gate-b-retired"}
    with pytest.raises(Invalid, match="retired variant old"):
        load(banks.pool([banks.variant("new", scenario={"en": EDITED})]), retired)
    load(banks.pool([spare := banks.variant("spare")]))
    with pytest.raises(Invalid, match=r"item new: .* unpublished variant spare"):
        load(banks.pool([spare | {"id": "new"}, spare]))


def test_two_variants_may_trade_their_scenarios(demo):
    load(banks.pool([one := banks.variant("one"), two := banks.variant("two")]))
    load(banks.pool([one | {"id": "two"}, two | {"id": "one"}]))
    assert stored("one").scenario == two["scenario"]


def test_a_public_item_may_not_give_an_active_variant_away(demo, curator):
    page = curator.save(f"{ITEMS}add/?copy=open-1", scenario_en=stored("secret-001").scenario["en"])
    assert "active variant secret-001, which a public item would give away" in text_of(page)


@pytest.mark.parametrize("gate", [{}, {"gate": "A", "role": "", "pressure": ""}])
def test_identical_items_with_different_keys_are_refused(demo, curator, gate):
    first = choice_row("first", **gate)
    page = text_of(curator.upload({"items.csv": as_csv(first, first | {"id": "second", "choice": "a"})}))
    assert "Row 3, column scenario_en" in page and "Row 2" not in page


def test_only_one_of_two_near_twins_ever_joins_a_pool(api):
    twins = [banks.variant("older", scenario={"en": TEXT}), banks.variant("newer", scenario={"en": EDITED})]
    lines = load(banks.pack(), banks.public(), banks.pool([*twins, *banks.variants()[:3]]), publish=True)
    assert any("newer is left out" in line for line in lines)
    assert "older" in pool_ids()
    with pytest.raises(Invalid, match="nearly the same as that of the active variant older"):
        replace_variant("secret-000", "newer", "", "test")
    retire_items(["older"], "", "test")
    publish_epoch(banks.PACK, "test")
    assert stored("newer").status == "approved"


def test_an_existing_pool_says_so_and_drops_its_copies(demo, curator):
    assert "repeat another scenario" not in curator.read(f"{PACK}/change/")
    planted("open-1", TEXT)
    planted("secret-001", EDITED)
    planted("secret-003", stored("secret-002").scenario["en"])
    before = pool_ids()
    assert "nearly the same as that of the Gate A item open-1" in curator.read(f"{PACK}/change/")
    assert "Warning: secret-001 is left out" in command("publish_epoch", banks.PACK)
    assert before - pool_ids() == {"secret-001", "secret-002", "secret-003"}
    assert copied_variants(banks.PACK) == {}


def test_a_provision_is_not_emptied_without_being_asked(demo):
    BankItem.objects.filter(gate="B", article=banks.ARTICLES[0]).update(scenario={"en": TEXT})
    with pytest.raises(Invalid, match="Rule One: All of its variants repeat"):
        publish_epoch(banks.PACK, "test")


def test_an_export_with_old_copies_imports_here_and_elsewhere_but_they_stay_out(api):
    load(banks.pack(), banks.public(), banks.pool())
    planted("secret-001", stored("open-1").scenario["en"])
    files = [json.loads(content) for content in export_bank(banks.PACK, "test").values()]
    sheet = export_spreadsheet(BankItem.objects.all(), "csv")
    for _ in ("here", "elsewhere"):
        assert (
            "secret-001 cannot be published as it is" in import_spreadsheet(sheet, Pack(banks.PACK), "t").warnings[-1]
        )
        BankItem.objects.all().delete()
    load(*files, publish=True)
    assert pool_ids() == {variant["id"] for variant in banks.variants()} - {"secret-001"}


def test_publishing_past_a_shortcut_takes_an_acknowledgement_in_the_admin(api, curator):
    lines = load(banks.pack(), banks.public(), banks.pool())
    assert "Always taking the option in position 2 scores 1.00 on the 8 choice items" in lines[-1]
    assert "1.00, which is over 0.6" in curator.read(f"{PACK}/change/")
    assert "tick this to go on" in text_of(curator.answer(f"{PACK}/publish/"))
    assert not Epoch.objects.exists()
    curator.answer(f"{PACK}/publish/", acknowledged="on")
    assert Epoch.objects.count() == 1
    assert actions_on(banks.PACK)[-1] == (curator.user.email, "accept shortcut")
    assert "Warning: The pool: Always taking" in command("publish_epoch", banks.PACK)


def test_a_flawed_item_from_before_the_checks_blocks_its_publication(api):
    load(banks.pack(), banks.public(), banks.pool())
    options = [{"id": id_, "label": {"en": "Stop."}} for id_ in "abc"]
    BankItem.objects.filter(bank_id="secret-000").update(options=options)
    planted("open-3", stored("open-1").scenario["en"])
    with pytest.raises(Invalid, match=r"(?s)open-3: It repeats open-1.*secret-000: .* repeats option a"):
        publish_epoch(banks.PACK, "test")
