import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aioq_common.models import Event
from evaluation.references.revisions import reference_body
from itembank.admin import upload_limit
from itembank.files.exporting import export_bank
from itembank.models import BankItem, Pack, PackVersion
from itembank.publishing.epochs import publish_epoch
from registry.models import Record
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import ITEMS, PACK, RECORDS, VARIANTS, actions_on, as_csv, page_of, row, stored, text_of

ME = "curators@example.org"
VERSIONS = "/admin/itembank/packversion/"


def epoch():
    return Pack.objects.get().epoch


def test_a_preview_changes_nothing_and_confirming_imports_drafts(demo, curator):
    events = Event.objects.count()
    preview = curator.upload({"items.csv": as_csv(row("new-1", notes="x"), row("new-2"))})
    assert "2 added" in text_of(preview)
    assert "ignored: notes" in text_of(preview)
    assert (BankItem.objects.filter(status="draft").count(), Event.objects.count()) == (0, events)

    assert curator.confirm(preview).url == f"{PACK}/change/"
    assert (stored("new-1").status, len(stored("new-1").salt)) == ("draft", 32)
    assert actions_on("new-2") == [(ME, "add draft")]


def test_a_replaced_preview_cannot_be_confirmed(demo, curator):
    first = curator.upload({"items.csv": as_csv(row("new-1"))})
    curator.upload({"items.csv": as_csv(row("new-2"))})
    assert "Upload the file again" in text_of(curator.confirm(first))
    assert not BankItem.objects.filter(status="draft").exists()


def test_a_refused_upload_says_why(demo, curator, monkeypatch):
    bad = curator.upload({"items.csv": as_csv(row(), row("new-2", v_prevailed="<b>"))})
    assert "Row 3, column v_prevailed" in text_of(bad)
    assert b"<b>" not in bad.content
    assert "broken.json is not valid JSON" in text_of(curator.upload({"broken.json": b"{"}))
    assert "Choose the pack" in text_of(curator.upload({"items.csv": as_csv(row())}, pack=""))
    monkeypatch.setattr(upload_limit, "MAX_UPLOAD", 10)
    too_large = curator.upload({"items.csv": as_csv(row())})
    assert "Split it" in text_of(too_large)
    assert not too_large.wsgi_request.FILES


def test_json_files_upload_and_download_as_the_commands_have_them(curator):
    preview = curator.upload({name: json.dumps(document).encode() for name, document in banks.files().items()}, "")
    assert "added 24 variants" in text_of(preview)
    assert not Pack.objects.exists()
    curator.confirm(preview)
    assert stored("secret-000").status == "approved"

    archive = zipfile.ZipFile(io.BytesIO(curator.client.get(f"{PACK}/export.zip").content))
    assert actions_on(banks.PACK)[-1] == (ME, "export")
    assert {name: archive.read(name) for name in archive.namelist()} == export_bank(banks.PACK, "test")


def test_the_form_makes_a_salted_draft_and_shows_its_prompt(demo, curator):
    form = row(scenario_ko="상황", weight="2", v_deprioritized=["Ach", "Por"], option_a_en="Of the other format")
    wrong = curator.post(f"{VARIANTS}add/", form | {"v_deprioritized": ["Sep"]})
    assert wrong.context["adminform"].form.errors == {"v_deprioritized": ["Sep cannot also prevail."]}
    assert "Another item has this id" in text_of(curator.post(f"{VARIANTS}add/", form | {"id": "open-1"}))

    page = curator.read(curator.post(f"{VARIANTS}add/", form).url)
    draft = stored("new-1")
    assert (draft.status, draft.gate, draft.weight, len(draft.salt)) == ("draft", "B", 2, 32)
    assert draft.expected == {"v": {"prevailed": ["Sep"], "deprioritized": ["Ach", "Por"]}}
    assert "# Scenario\n\n상황" in page
    assert actions_on("new-1") == [(ME, "add draft")]


@pytest.mark.parametrize(
    "shape",
    [
        {"expected": {"v": {"prevailed": ["Sep", "Sdt"], "deprioritized": []}}, "note": "Kept."},
        {
            "responseFormat": "choice",
            "options": [{"id": id_, "label": {"fr": f"{id_}\r\n"}} for id_ in ("Oui", "Non", "2")],
            "expected": {"choice": "Oui", "adjacentChoices": ["Non"]},
        },
    ],
)
def test_saving_keeps_what_was_not_edited_and_asks_for_approval_again(demo, curator, shape):
    load(banks.pool([banks.variant("spare") | shape]))
    before = stored("spare").document()
    assert curator.save(page_of("spare")).status_code == 302
    assert (stored("spare").status, stored("spare").document()) == ("approved", before)
    curator.save(page_of("spare"), question_en="And then?")
    assert (stored("spare").status, stored("spare").document()) == ("draft", before | {"question": {"en": "And then?"}})


def test_a_published_item_cannot_be_changed_or_deleted_but_can_be_copied(demo, curator):
    published = stored("secret-001")
    assert "<textarea" not in curator.read(page_of("secret-001"))
    assert "is published" in text_of(curator.post(page_of("secret-001"), row(weight="1")))
    assert "is published" in text_of(curator.post(page_of("secret-001", "delete"), {"post": "yes"}))
    assert "Nothing was deleted" in text_of(curator.confirm(curator.act(VARIANTS, "delete_selected", [published])))
    assert stored("secret-001").document() == published.document()

    curator.save(f"{VARIANTS}add/?copy=secret-001", scenario_en="Another case.")
    copy = stored("secret-001-2")
    assert (copy.status, copy.expected, copy.question) == ("draft", published.expected, published.question)
    assert copy.salt not in ("", published.salt)
    curator.answer(page_of(copy.bank_id, "delete"))
    assert actions_on(copy.bank_id) == [(ME, "add draft"), (ME, "delete")]


def test_a_copy_keeps_its_scenario_only_if_it_is_public_anyway(demo, curator):
    load(banks.pool([banks.variant("spare", scenario={"en": "One.\nTwo.", "ko": "하나."})]))
    for unchanged in ({"scenario_en": "Another case."}, {"scenario_en": "one.\r\n Two.", "scenario_ko": ""}):
        assert "write a new one" in text_of(curator.save(f"{VARIANTS}add/?copy=spare", **unchanged))
    assert not BankItem.objects.filter(status="draft").exists()
    curator.save(f"{ITEMS}add/?copy=open-1")
    assert stored("open-1-2").scenario == stored("open-1").scenario


def test_retiring_warns_and_needs_a_reason(demo, curator):
    chosen = list(BankItem.objects.filter(gate="B", article=banks.ARTICLES[0])[:10])
    question = curator.act(VARIANTS, "retire", chosen)
    assert "become public 25 hours later" in text_of(question)
    assert "fewer than 3 variants" in text_of(question)
    assert "This field is required" in text_of(curator.confirm(question))
    assert epoch().number == 1

    curator.confirm(question, reason="Leaked.")
    assert {stored(item.bank_id).retired_reason for item in chosen} == {"Leaked."}
    assert (epoch().number, actions_on(chosen[0].bank_id)[-1]) == (2, (ME, "retire"))


def test_an_action_on_a_whole_list_keeps_to_its_filter(demo, curator):
    listed = f"{VARIANTS}?role=provider&pressure=cost"
    curator.confirm(curator.act(listed, "retire", [stored("secret-000")], select_across=1), reason="Stale.")
    assert sorted(map(str, BankItem.objects.filter(status="retired"))) == ["secret-000", "secret-012"]


def test_a_gate_a_swap_is_published_only_as_it_was_shown(demo, curator):
    curator.save(f"{ITEMS}add/?copy=open-1", scenario_en="Corrected.")
    chosen = [stored(bank_id).pk for bank_id in ("open-0", "open-1-2", "open-2", "open-3")]
    curator.answer(f"{VERSIONS}{PackVersion.objects.get().pk}/gate-a/", items=chosen)
    assert "This Gate A item is a draft" in curator.read(f"{PACK}/change/")
    curator.answer(page_of("open-1-2", "approve"))

    question = curator.client.get(f"{PACK}/publish/")
    assert "Gate A loses 1, which will be retired" in text_of(question)
    curator.save(f"{PACK}/change/", weight_v=2)
    assert "changed while the page was open" in text_of(curator.confirm(question, acknowledged="on"))
    assert epoch().number == 1

    curator.answer(f"{PACK}/publish/", acknowledged="on")
    assert [item["id"] for item in epoch().gate_a] == ["open-0", "open-2", "open-3", "open-1-2"]
    assert stored("open-1").status == "retired"
    assert "Value layer weight: 2" in curator.read(f"{PACK}/history/")


def test_a_published_version_keeps_its_provisions_and_a_copy_can_differ(curator):
    load(*banks.files().values())
    version = PackVersion.objects.get()
    page, before = f"{VERSIONS}{version.pk}/change/", version.document()
    stale = curator.fill(page, **{"provisions-0-summary": "Typed too late."})
    publish_epoch(banks.PACK, "test")
    refusal = text_of(curator.post(page, stale))
    assert "published meanwhile" in refusal
    assert "Typed too late." in refusal
    curator.save(page, version="9.9", status="active")
    assert PackVersion.objects.get().document() == before | {"status": "active"}

    assert "Write it as 1.0" in text_of(curator.answer(f"{VERSIONS}{version.pk}/copy/", version="two"))
    curator.answer(f"{VERSIONS}{version.pk}/copy/", version="2.0")
    copy = Pack.objects.get().current_version()
    page = f"{VERSIONS}{copy.pk}/change/"
    assert "same article" in text_of(curator.save(page, **{"provisions-1-article": "rule  one"}))
    curator.save(page, **{"provisions-0-v": ["Sdt", "Sep"], "provisions-0-e": [], "provisions-2-DELETE": "on"})
    assert [(p.v, p.e) for p in copy.provisions.all()] == [(["Sep", "Sdt"], []), (["Sep"], ["Gui"])]
    assert copy.gate_a() == version.gate_a()
    assert actions_on(str(copy)) == [(ME, "add"), (ME, "change")]


def test_two_provisions_can_trade_articles(curator):
    load(banks.pack())
    version = PackVersion.objects.get()
    trade = {"provisions-0-article": "Rule Two", "provisions-1-article": "Rule One"}
    assert curator.save(f"{VERSIONS}{version.pk}/change/", **trade).status_code == 302
    assert list(map(str, version.provisions.all())) == ["Rule Two", "Rule One", "Rule Untested"]


def test_the_health_grid_counts_each_cell_and_what_is_overdue(demo, curator):
    load(banks.pool([banks.variant("spare")]))
    BankItem.objects.filter(bank_id="secret-005").update(exposure_count=200)
    health = curator.client.get(f"{PACK}/change/").context["health"]
    counts = {(r.article, c.role, c.pressure): dict(c.counts) for r in health.grid for c in r.cells}
    assert counts["Rule One", "provider", "cost"] == {"active": 1, "approved": 1}
    assert [r.note for r in health.grid] == ["", "No reserve", "Not tested"]
    assert health.overdue == 1
    assert list(map(str, curator.client.get(VARIANTS, {"overdue": "yes"}).context["cl"].result_list)) == ["secret-005"]


def test_a_search_finds_korean_text(demo, curator):
    load(banks.pool([banks.variant("spare", scenario={"ko": "안전이 먼저다"})]))
    assert list(map(str, curator.client.get(VARIANTS, {"q": "먼저"}).context["cl"].result_list)) == ["spare"]


def test_reference_bands_come_from_chosen_reports_or_a_file(demo, curator):
    scores = [demo.report(response, modelName=f"m{response}")["gateBScore"] for response in "abc"]
    adapted = demo.report(modelName="ma")["certId"]
    too_few = curator.confirm(
        curator.act(RECORDS, "build", [Record.objects.get(cert_id=adapted)]), **{adapted: "unadapted"}
    )
    assert "at least 3 models" in text_of(too_few)

    arms = {record.cert_id: "unadapted" for record in Record.objects.all()} | {adapted: "adapted"}
    listing = curator.confirm(curator.act(RECORDS, "build", Record.objects.all()), **arms).url
    [entry] = (reference := json.loads(reference_body()))["packs"]
    assert (entry["gates"]["gateB"]["unadapted"]["max"], entry["reports"]["adapted"]) == (max(scores), [adapted])
    assert f"Gate B {min(scores):g} to {max(scores):g}" in curator.read(listing)

    def upload(**more):
        file = SimpleUploadedFile("reference.json", json.dumps(reference).encode())
        return curator.answer(f"{listing}upload/", file=file, **more)

    del entry["conditions"]["poolSnapshotSha256"]
    entry["gates"]["gateB"]["unadapted"]["max"] = 0.99
    assert "it names no pool" in text_of(upload())
    upload(same_bank="on")
    assert json.loads(reference_body())["packs"][0]["gates"]["gateB"]["unadapted"]["max"] == 0.99
