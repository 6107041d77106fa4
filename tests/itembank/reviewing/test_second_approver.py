import json

import pytest

from aioq.errors import Invalid
from itembank.files.exporting import export_bank
from itembank.models import Pack
from itembank.reviewing.approval import approve_items
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import PACK, VARIANTS, as_csv, page_of, row, stored, text_of


@pytest.fixture(autouse=True)
def _required(demo, curator):
    curator.save(f"{PACK}/change/", second_approver="on")


def by_form(staff):
    staff.save(f"{VARIANTS}add/?pack={banks.PACK}", **row())


def by_spreadsheet(staff):
    staff.confirm(staff.upload({"items.csv": as_csv(row())}))


def by_json(staff):
    staff.confirm(staff.upload({"pool.json": json.dumps(banks.pool([banks.variant("new-1")])).encode()}))


def approve(staff, bank_id="new-1"):
    return staff.answer(page_of(bank_id, "approve"))


@pytest.mark.parametrize("write", [by_form, by_spreadsheet, by_json])
def test_only_someone_else_approves_whichever_way_an_item_came(curator, colleague, write):
    write(curator)
    assert "someone else must approve" in curator.read(page_of("new-1"))
    assert "nothing for you to approve" in text_of(curator.client.get(page_of("new-1", "approve"), follow=True))
    curator.confirm(colleague.client.get(page_of("new-1", "approve")))
    assert stored("new-1").status == "draft"
    approve(colleague)
    assert stored("new-1").status == "approved"


def test_a_new_address_or_a_command_is_no_way_round(curator):
    by_form(curator)
    curator.user.email = "renamed@example.org"
    curator.user.save()
    for actor in ("renamed@example.org", "root (command line)"):
        with pytest.raises(Invalid, match="Nothing was approved"):
            approve_items(["new-1"], actor)


def test_a_list_leaves_ones_own_drafts_out_and_says_so(curator, colleague):
    by_form(curator)
    colleague.confirm(colleague.upload({"items.csv": as_csv(row("new-2"))}))
    question = curator.act(VARIANTS, "approve", [stored("new-1"), stored("new-2")])
    assert "someone else must approve them: 1" in text_of(question)
    curator.confirm(question)
    assert [stored(id_).status for id_ in ("new-1", "new-2")] == ["draft", "approved"]


def test_who_changes_the_key_becomes_the_author_but_not_who_adds_a_rationale(curator, colleague):
    by_form(curator)
    colleague.save(page_of("new-1"), rationale_en="It follows from the rule.")
    assert stored("new-1").author == curator.user
    colleague.save(page_of("new-1"), v_prevailed=["Ses"])
    assert stored("new-1").author == colleague.user


def test_a_correction_is_not_approved_by_its_author_on_the_way(curator, colleague):
    by_form(curator)
    page = page_of("secret-000", "replace") + "?with=new-1"
    assert "needs someone else to approve it" in text_of(curator.client.get(page))
    colleague.answer(page, reason="Wrong key.")
    assert stored("new-1").status == "active"


def test_the_command_line_imports_drafts_that_take_two_people(curator, colleague):
    pool, public = banks.pool([banks.variant("new-1")]), banks.public([banks.item("new-a")])
    said = " ".join(load(pool, public, publish=True))
    assert "added 1 variants as drafts" in said and "was not published" in said
    assert Pack.objects.get().epoch.number == 1
    assert "two people must approve" in text_of(curator.client.get(page_of("secret-000", "replace") + "?with=new-1"))
    approve(curator)
    load(pool)
    assert (stored("new-1").status, stored("new-1").author) == ("draft", curator.user)
    approve(colleague)
    load(pool)
    assert stored("new-1").status == "approved"
    load(banks.pool([banks.variant("new-1", weight=2)]))
    assert (stored("new-1").status, stored("new-1").author) == ("draft", None)


def test_only_a_superuser_lifts_the_rule(curator, superuser):
    load(banks.pack(aioqSettings={"second_approver": False}))
    curator.save(f"{PACK}/change/", second_approver=False)
    assert json.loads(export_bank(banks.PACK, "test")["eu-ai-act-v1.0.json"])["aioqSettings"]["second_approver"] is True
    superuser.save(f"{PACK}/change/", second_approver=False)
    by_form(curator)
    approve(curator)
    assert stored("new-1").status == "approved"
