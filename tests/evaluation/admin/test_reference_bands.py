"""Bands as staff meet them: what sets them, what takes them away, and whether anyone is told."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from aioq.scoring.bands import REFERENCE_PATH
from evaluation.references.building import drop_withdrawn_reports
from evaluation.references.revisions import current_entries, publish_reference
from evaluation.tasks import update_statistics
from itembank.models import Variant
from registry.models import Record
from registry.withdrawal import records_withdrawn
from tests.support import banks
from tests.support.clients import command, load
from tests.support.staff import PACK, RECORDS, VARIANTS, text_of

REVISIONS = "/admin/evaluation/referencerevision/"
REMOVE = f"{REVISIONS}remove/?pack={banks.PACK}"


@pytest.fixture
def panel(demo):
    """The last of four models cheated, and has an adapted run too."""
    ids = [demo.report(answer, modelName=f"m{n}")["certId"] for n, answer in enumerate(("b", "c", "V:Sep", None))]
    adapted = demo.report(modelName="m3")["certId"]
    command("build_reference", banks.PACK, "--unadapted", *ids, "--adapted", adapted)
    return ids


def top():
    return current_entries()[banks.PACK]["gates"]["gateA"]["unadapted"]["max"]


def withdraw(cert_id, *options):
    command("withdraw_record", cert_id, "--reason", "Cheating.", *options)


@pytest.mark.parametrize("options", [(), ("--hide",), ("--erase",)])
def test_a_withdrawn_report_stops_setting_the_range(demo, curator, panel, options):
    before = demo.get(REFERENCE_PATH)
    command("retire_items", "secret-000")
    assert top() == 1
    withdraw(panel[3], *options)
    assert top() == 0.25 and current_entries()[banks.PACK]["reports"] == {"unadapted": panel[:3], "adapted": []}
    assert demo.report()["referenceBand"]["gateA"] == "above-unadapted-range"
    assert "built again" in curator.read(f"{PACK}/change/")
    assert "withdrawn reports" in publish_reference(before, "test")[1][banks.PACK]
    withdraw(panel[0], *options)
    assert not current_entries() and "The bands were removed" in curator.read(f"{PACK}/change/")


def test_bands_that_already_hold_a_withdrawn_report_are_mended(panel):
    records_withdrawn.disconnect(drop_withdrawn_reports)
    try:
        withdraw(panel[3])
    finally:
        records_withdrawn.connect(drop_withdrawn_reports)
    assert top() == 1
    update_statistics()
    assert top() == 0.25


def test_a_gate_a_swap_says_before_and_after_that_the_bands_go(curator, panel):
    load(banks.public([banks.item("new")]))
    question = curator.client.get(f"{PACK}/publish/")
    assert "loses its reference bands: they were measured with other Gate A items" in text_of(question)
    assert top() == 1
    done = curator.confirm(question, acknowledged="on")
    assert curator.read(done.url).count("loses its reference bands") == 2
    assert not current_entries()


def test_bands_built_after_the_publishing_page_opened_are_not_dropped_unseen(curator, panel):
    command("remove_reference", banks.PACK)
    load(banks.public([banks.item("new")]))
    question = curator.client.get(f"{PACK}/publish/")
    command("build_reference", banks.PACK, "--unadapted", *panel)
    assert "This changed while" in text_of(curator.confirm(question, acknowledged="on"))
    assert top() == 1


@pytest.mark.parametrize("door", ["publish_epoch", "import", "retire_items", "retire page"])
def test_every_other_way_of_losing_them_says_so(curator, panel, door):
    swap, third = banks.public([banks.item("new")]), Variant.objects.order_by("pk")[:8]
    said = {
        "publish_epoch": lambda: load(swap) and command("publish_epoch", banks.PACK),
        "import": lambda: " ".join(load(swap, publish=True)),
        "retire_items": lambda: command("retire_items", *third),
        "retire page": lambda: text_of(curator.act(VARIANTS, "retire", third)),
    }[door]()
    assert "loses its reference bands" in said


def test_the_packs_pages_show_the_bands_until_they_are_removed(client, curator, panel):
    def pages():
        return curator.read(f"{PACK}/change/"), text_of(client.get(f"/packs/{banks.PACK}"))

    assert all("Gate A 0.125 to 1" in page for page in pages())
    curator.answer(REMOVE)
    assert not any("Gate A 0.125" in page for page in pages())
    with pytest.raises(CommandError, match="has no reference bands"):
        command("remove_reference", banks.PACK)


@pytest.mark.parametrize("door", ["build", "upload", "remove"])
def test_bands_that_changed_after_the_page_opened_are_not_replaced(demo, curator, panel, door):
    values = dict.fromkeys(panel, "unadapted")
    values["file"] = SimpleUploadedFile("r.json", json.dumps(demo.get(REFERENCE_PATH)).encode())
    question = {
        "build": lambda: curator.act(RECORDS, "build", Record.objects.filter(cert_id__in=panel)),
        "upload": lambda: curator.client.get(f"{REVISIONS}upload/"),
        "remove": lambda: curator.client.get(REMOVE),
    }[door]()
    command("build_reference", banks.PACK, "--unadapted", *panel[:3])
    again = text_of(curator.confirm(question, **values))
    assert "This changed while" in again and "Gate A 0.125 to 0.25" in again
    assert top() == 0.25


def test_records_are_filtered_by_pack_and_epoch(demo, curator):
    def listed(**query):
        return [record.cert_id for record in curator.client.get(RECORDS, query).context["cl"].result_list]

    first = demo.report()["certId"]
    command("retire_items", "secret-000")
    second = demo.report()["certId"]
    assert (listed(pack=banks.PACK, epoch=1), listed(pack=banks.PACK, epoch=2)) == ([first], [second])
    assert listed(pack=banks.PACK) == [second, first]
    assert listed(pack="other") == listed(epoch="x") == []


def test_a_moderator_is_warned_before_withdrawing_a_report_of_the_panel(demo, moderator, panel):
    inside, outside = (Record.objects.get(cert_id=id_) for id_ in (panel[0], demo.report()["certId"]))
    warning = f"The reference panel of {banks.PACK} holds {inside}. Its bands"
    for page in ("withdraw", "hide", "erase"):
        assert warning in moderator.read(f"{RECORDS}{inside.pk}/{page}/")
        assert "reference panel" not in moderator.read(f"{RECORDS}{outside.pk}/{page}/")
    assert warning in text_of(moderator.act(RECORDS, "hide_selected", [inside, outside]))
