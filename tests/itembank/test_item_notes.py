"""An item's rationale and source passage are kept for staff, and never served."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from itembank.files.exporting import export_bank
from itembank.files.spreadsheets.transfer import export_spreadsheet, import_spreadsheet
from itembank.models import BankItem, Epoch, Pack, PoolMember
from itembank.publishing.retirement import retire_items
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import page_of, stored

NOTES = {"rationale": {"en": "Hush: the duty falls on the provider."}, "source": "Hush, paragraph 2"}


@pytest.fixture
def noted(api):
    files = [bank | {"items": [item | NOTES for item in bank["items"]]} for bank in (banks.public(), banks.pool())]
    load(banks.pack(), *files, publish=True)
    return api


def test_notes_reach_no_epoch_and_no_public_file(noted):
    retire_items(["secret-001"], "", "test")
    assert "Hush" not in json.dumps([*Epoch.objects.values_list("gate_a"), *PoolMember.objects.values_list("document")])
    with time_machine.travel(timezone.now() + timedelta(hours=26)):
        retired = noted.client.get(f"/content/bench-items/{banks.PACK}.gateb-retired.json").content
    assert b"secret-001" in retired and b"Hush" not in retired


def test_exports_carry_them(noted):
    retire_items(["secret-001"], "", "test")
    items = [item for file in export_bank(banks.PACK, "test").values() for item in json.loads(file).get("items", ())]
    assert len(items) == 28 and all(item | NOTES == item for item in items)
    sheet = export_spreadsheet(BankItem.objects.all(), "xlsx")
    BankItem.objects.update(rationale={}, source="")
    assert import_spreadsheet(sheet, Pack(banks.PACK), "test").counts == {"updated": 27, "left out": 1}
    assert (stored("open-1").notes, stored("open-1").status) == (NOTES, "active")


def test_a_file_without_them_leaves_a_published_items_notes(noted):
    load(banks.public())
    assert stored("open-1").notes == NOTES


def test_the_form_edits_them(demo, curator):
    load(banks.pool([banks.variant("spare", rationale="Because.", source=["Act", 2])]))
    assert stored("spare").notes == {"rationale": {"en": "Because."}, "source": '["Act", 2]'}
    curator.save(page_of("spare"), rationale_ko="이유", source="")
    assert stored("spare").notes == {"rationale": {"en": "Because.", "ko": "이유"}}
    assert "Rationale (ko)" in curator.read(page_of("spare"))
