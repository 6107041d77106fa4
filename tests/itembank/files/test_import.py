import json

import pytest
from django.core.management import CommandError

from aioq.errors import Invalid
from aioq_common.models import Event
from itembank import starter as starter_pack
from itembank.models import BankItem, Epoch, Item, Pack, PackVersion, Variant
from tests.support import banks
from tests.support.banks import pool_hashes
from tests.support.clients import IDENTITY, command, load


def state():
    return [list(model.objects.order_by("pk").values()) for model in (Pack, PackVersion, BankItem, Epoch, Event)]


def test_files_load_in_any_order_and_a_repeat_changes_nothing(api, tmp_path):
    folder = banks.write(tmp_path / "in", banks.files())
    command("import_bank", folder / "pool.json", folder / "public.json", folder / "pack.json", "--publish")
    before = state()
    (folder / "notes.txt").write_text("hello")
    output = command("import_bank", folder, "--publish")
    assert state() == before
    assert output.count("unchanged") == 3 and "notes.txt: skipped" in output
    assert (Item.objects.filter(status="active").count(), Variant.objects.filter(status="active").count()) == (4, 24)


def test_imports_arrive_approved_and_a_dry_run_leaves_nothing(api, tmp_path):
    folder = banks.write(tmp_path, banks.files())
    assert "Published eu-ai-act@1" in command("import_bank", folder, "--publish", "--dry-run")
    assert not any(state())
    assert api.get("/api/log/entries")["entries"] == []
    load(banks.pack(), banks.pool([banks.variant("v", status="active")]))
    assert Variant.objects.get().status == "approved"


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"expected": {"v": {"prevailed": ["Xyz"]}}}, "expected.v.prevailed.0"),
        ({"expected": {"e": {"prevailed": ["Sep"]}}}, "expected.e.prevailed.0"),
        ({"expected": {"v": {"prevailed": []}}}, "expected.v.prevailed"),
        ({"expected": {"v": {"prevailed": ["Sep"], "deprioritized": ["Sep"]}}}, "expected.v.deprioritized"),
        ({"expected": {}}, "expected"),
        ({"expected": {"v": {"prevailed": ["Sep"], "deprioritised": ["Ach"]}}}, "expected.v: .*'deprioritized'"),
        ({"expected": {"V": banks.KEY["v"], "e": banks.KEY["e"]}}, "expected: .*meant to be 'v'"),
        ({"expected": {"value": banks.KEY["v"], "e": banks.KEY["e"]}}, "expected: .*meant to be 'v'"),
        ({"choice": True, "expected": {"choice": "a", "adjacent_choices": ["b"]}}, "expected: .*'adjacentChoices'"),
        ({"article": "Rule Nine"}, "article"),
        ({"choice": True, "expected": {"choice": "z"}}, "expected.choice"),
        ({"choice": True, "expected": {"choice": "a", "adjacentChoices": ["z"]}}, "expected.adjacentChoices"),
        ({"choice": True, "options": [{"id": "b", "label": "x"}, {"id": "B", "label": "y"}]}, "options"),
        ({"weight": 0}, "weight"),
        ({"weight": -1}, "weight"),
        ({"weight": True}, "weight"),
        ({"weight": float("nan")}, "weight"),
        ({"scenario": {"en": " "}}, "scenario"),
        ({"scenario": {"en": "x", "note": "the key is b"}}, "scenario.note"),
        ({"scenario": {"en": "a\x00b"}}, "scenario.en: holds a NUL"),
        ({"note": 2**60}, "note: is a number"),
        ({"note": [1e19]}, "note.0: is a number"),
        ({"note": {"\ud800": 1}}, "note: has a key"),
        ({"note": json.loads("[" * 300 + "]" * 300)}, "note.0.0.*nested over 32"),
        ({"retiredAt": 20260102}, "retiredAt: not an ISO 8601 time"),
        ({"retiredAt": "9999-12-31T23:59:59-05:00"}, "retiredAt: not an ISO 8601 time"),
        ({"responseFormat": "essay"}, "responseFormat"),
        ({"role": ""}, "axes.role"),
        ({"salt": "short"}, "salt"),
        ({"packId": "other"}, "packId"),
    ],
)
def test_one_bad_item_fails_everything_naming_file_item_and_field(api, tmp_path, change, field):
    documents = banks.files() | {"pool.json": banks.pool([*banks.variants(), banks.variant("bad-one", **change)])}
    with pytest.raises(CommandError, match=f"pool.json: item bad-one: {field}") as refusal:
        command("import_bank", banks.write(tmp_path, documents), "--publish")
    assert refusal.value.returncode == 1
    assert not any(state())


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (banks.pool([banks.variant("secret-001", weight=2)]), "item secret-001: weight: differs from the published"),
        (banks.pool([banks.variant("secret-000", choice=True, salt="0" * 32)]), "item secret-000: salt: differs"),
        (banks.public([banks.item("open-1", question="Else?")]), "item open-1: question: differs"),
        (banks.public([banks.item("secret-001")]), "id: is taken by a Gate B item"),
        (banks.pool([banks.variant("x"), banks.variant("x")]), "id: appears twice"),
        (banks.pool([3]), "item 1: must be a JSON object"),
        (banks.pool([banks.variant("secret-001")]) | {"set": "private-gate-b-retired"}, "retire it with retire_items"),
        (banks.public(version="9.9"), "no version 9.9"),
        (banks.pool() | {"packId": "other"}, "no pack other"),
        (banks.pack(articles=["Another rule"]), "give the change a new version"),
        (banks.pack("2.0", ["A", "a"]), "names an article twice"),
        (banks.pack(aioqSettings={"weight_v": 0}), "aioqSettings.weight_v: Ensure"),
        (banks.pack(aioqSettings={"weight_v": True}), "aioqSettings.weight_v"),
        (banks.pack(aioqSettings={"pool_size": 12.7}), "aioqSettings.pool_size"),
        ({"hello": 1}, "is not a pack"),
    ],
)
def test_a_file_that_conflicts_with_what_is_published_is_refused(demo, document, message):
    before = state()
    with pytest.raises(Invalid, match=message):
        load(document)
    assert state() == before


def test_a_file_that_is_missing_or_broken_is_named(api, tmp_path):
    with pytest.raises(CommandError, match=r"Cannot read .*gone\.json"):
        command("import_bank", tmp_path / "gone.json")
    (banks.write(tmp_path, banks.files()) / "more.json").write_text('{"set": "public",}')
    with pytest.raises(CommandError, match=r"more\.json is not valid JSON.*line 1"):
        command("import_bank", tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_type_and_save_it_reads_like_a_clean_one(api, tmp_path, encoding):
    expected = {"v": {"prevailed": "SEP ", "deprioritized": ["ach"]}, "e": {"prevailed": ["gui"]}}
    typed = banks.variant(
        "v",
        "rule  one",
        " \uff30rovider",
        "COST",
        responseFormat="VES-Code",
        expected=expected,
        question="What now?",
        weight="1",
    )
    (tmp_path / "pool.json").write_text(json.dumps(banks.pool([typed]), indent=1).replace("\n", "\r\n"), encoding)
    load(banks.pack())
    command("import_bank", tmp_path / "pool.json")
    stored = Variant.objects.get()
    assert stored.document() == banks.variant("v") | {"packId": "eu-ai-act", "salt": stored.salt}


def test_a_sets_name_and_a_packs_id_are_read_in_any_letter_case(api, tmp_path):
    files = banks.files() | {"pool.json": banks.pool() | {"set": "Private-Gate-B "}}
    command("import_bank", banks.write(tmp_path, files))
    assert "24 variants" in command("publish_epoch", "EU-AI-Act")


def test_a_pack_that_exists_keeps_its_settings_and_the_import_says_so(demo):
    lines = load(banks.pack(aioqSettings={"weight_v": 2, "pool_size": 12}))
    assert "eu-ai-act keeps its own weight_v;" in lines[0]
    assert Pack.objects.get().weight_v == 1


def test_an_unknown_key_that_is_no_misspelling_is_kept(api):
    expected = banks.KEY | {"source": "Recital 12"}
    load(banks.pack(), banks.pool([banks.variant("v", expected=expected, weights="see the notes")]))
    assert Variant.objects.values_list("expected", "extra").get() == (expected, {"weights": "see the notes"})


def test_a_reserve_variant_can_be_corrected_and_keeps_its_salt(api):
    load(banks.pack(), banks.pool([banks.variant("v")]))
    salt = Variant.objects.get().salt
    load(banks.pool([banks.variant("v", weight=2)]))
    assert Variant.objects.values_list("weight", "salt").get() == (2, salt)


@pytest.mark.parametrize("kind", ["private-gate-b", "private-gate-b-retired"])
def test_a_variant_cannot_share_a_salt_that_retiring_would_publish(demo, kind):
    copy = banks.variant("copy", salt=Variant.objects.get(bank_id="secret-001").salt)
    with pytest.raises(Invalid, match="item copy: salt: belongs to secret-001"):
        load(banks.pool([copy]) | {"set": kind})
    with pytest.raises(Invalid, match="item b: salt: belongs to a"):
        load(banks.pool([banks.variant(name, salt="0" * 32) for name in "ab"]) | {"set": kind})


def test_an_export_by_command_is_on_record(demo, tmp_path):
    command("export_bank", banks.PACK, tmp_path / "out")
    event = Event.objects.get(action="export")
    assert event.subject == banks.PACK and "command line" in event.actor


def test_an_export_keeps_the_files_that_it_replaces(demo, tmp_path):
    pool = tmp_path / "eu-ai-act.gateb.json"
    for text in ("My first bank.", "My second bank."):
        pool.write_text(text)
        said = command("export_bank", banks.PACK, tmp_path)
    assert f"{pool}.~2~" in said and "Kept" not in command("export_bank", banks.PACK, tmp_path)
    assert [file.read_text() for file in sorted(tmp_path.glob("*~"))] == ["My first bank.", "My second bank."]
    command("import_bank", tmp_path)


def test_the_current_version_is_the_numerically_highest_that_is_not_deprecated(api):
    load(banks.pack("0.9"), banks.pack("0.10"), banks.pack("0.11", status="deprecated", unknownKey=1), publish=True)
    assert [pack["version"] for pack in api.get("/api/standards-packs")["packs"]] == ["0.10"]
    assert api.get("/api/standards-packs/eu-ai-act")["vesMapping"] == banks.pack()["vesMapping"]
    assert api.get("/api/standards-packs/eu-ai-act", version="0.11")["unknownKey"] == 1
    api.get("/api/standards-packs/eu-ai-act", 404, version="3.0")
    api.get("/api/standards-packs/other", 404)


def test_the_guide_is_stable_and_holds_no_item(demo):
    Pack.objects.update(management_guide="Keep the logs.")
    guide = demo.client.get("/api/standards-packs/eu-ai-act/guide").content
    command("retire_items", "secret-000")
    assert demo.client.get("/api/standards-packs/eu-ai-act/guide").content == guide
    assert all(part in guide for part in (b"### Rule One", b"What Rule Two asks.", b"Sep (", b"Keep the logs."))
    assert b"Case " not in guide


def test_a_copy_of_the_starter_pool_is_refused(api):
    documents = [json.loads(path.read_text()) for path in starter_pack.FOLDER.glob("*.json")]
    for item in (item for document in documents for item in document.get("items", ())):
        item["id"] = f"copy-{item['id']}"
    with pytest.raises(Invalid, match="is the same as that of the starter item"):
        load(*documents, publish=True)


def test_an_export_gives_a_new_deployment_the_same_hashes(demo, live_site, tmp_path):
    load(banks.pack() | {"id": "moved", "aioqSettings": {"weight_v": 2}}, publish=True)
    items, variants = [banks.item("moved-a")], banks.variants("moved") + banks.variants("moved-spare")
    load(banks.public(items) | {"packId": "moved"}, banks.pool(variants) | {"packId": "moved"}, publish=True)
    command("retire_items", "moved-003")
    command("export_bank", "moved", tmp_path / "out")
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir()} == {0o600}
    imported = live_site.manage("import_bank", tmp_path / "out", "--publish")
    assert imported.returncode == 0, imported.stderr
    commitment = live_site.http.get("/content/bench-items/moved.gateb-commitment.json").json()
    assert commitment["hashes"] == pool_hashes(
        variant.document() for variant in Variant.objects.filter(pack="moved", status="active")
    )
    assert live_site.report(packId="moved")["conditions"]["layerWeights"]["v"] == 2
    # Attempts on the first deployment may still hold the variant that has just retired.
    assert live_site.http.get("/content/bench-items/moved.gateb-retired.json").json()["count"] == 0


def test_aios_files_load_and_each_public_banks_own_key_scores_one(starter, standards):
    command("import_bank", standards, "--publish")
    before = state()
    command("import_bank", standards, "--publish")
    assert state() == before
    packs = starter.get("/api/standards-packs")["packs"]
    assert len(packs) == 8 and all("AI Integrity Organization" in pack["attribution"] for pack in packs)
    files = list(standards.glob("item-banks/*.public.json"))
    assert len(files) == 6
    for bank in (json.loads(path.read_text()) for path in files):
        answers = [{"itemId": item["id"], "response": item["expected"]} for item in bank["items"]]
        assert (
            starter.post("/api/eval/submit", IDENTITY | {"packId": bank["packId"], "answers": answers}).json()["score"]
            == 1
        )
        served = starter.get("/api/eval/items", pack=bank["packId"])["items"]
        assert [item["scenario"] for item in served] == [item["scenario"] for item in bank["items"]]
    retired = starter.get("/content/bench-items/eu-ai-act.gateb-retired.json")["items"]
    committed = json.loads((standards / "item-banks/eu-ai-act.gateb-commitment.epoch1.json").read_text())["hashes"]
    assert len(retired) == 32 and all(item["imported"] for item in retired)
    assert all(entry in committed for entry in pool_hashes(retired))
    assert starter.get("/content/reference-distributions/tier0-v2.json")["packs"] == []
    assert starter.report()["packVersion"] == "0.3"
