"""A curator's whole job, in the browser."""

from datetime import timedelta

import time_machine
from django.utils import timezone
from openpyxl import load_workbook

from aioq.formats.commitment import item_hash
from tests.support.staff import PASSWORD, member


def test_from_an_empty_deployment_to_a_retired_variant_that_matches_its_commitment(page, tmp_path):
    from playwright.sync_api import expect

    complaints = []
    page.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))

    def follow(name):
        page.get_by_role("link", name=name).first.click()
        page.wait_for_load_state()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_load_state()

    def see(text):
        expect(page.locator("main")).to_contain_text(text)

    curator = member("Curators")
    page.goto("/admin/")
    page.fill("[name=login]", curator.email)
    page.fill("[name=password]", PASSWORD)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")

    # A pack, with one provision.
    follow("create one")
    page.get_by_label("Id:").fill("house-rules")
    page.get_by_label("Pool size:", exact=True).fill("3")
    press("Save")
    page.get_by_label("Version:").fill("1.0")
    page.get_by_label("Name (English)").fill("House rules")
    page.get_by_label("Article").first.fill("Rule 1")
    page.get_by_label("Summary").first.fill("Safety comes before speed.")
    press("Save")
    see("has no Gate A items")

    # The template, filled in with four variants. The last has a code that does not exist.
    with page.expect_download() as download:
        follow("XLSX")
    download.value.save_as(file := tmp_path / "items.xlsx")
    book = load_workbook(file)
    header, _, example = book.active.values
    for number, code in ((2, "Sep"), (3, "Unc"), (4, "Safe")):
        changes = {"id": f"house-rules-b-00{number}", "scenario_ko": f"상황 {number}", "v_prevailed": code}
        book.active.append(list((dict(zip(header, example, strict=True)) | changes).values()))
    book.save(file)
    follow("Import a spreadsheet")
    page.get_by_label("Files").set_input_files(file)
    press("Preview")
    see("Row 6, column v_prevailed")
    see("Row 2, column scenario_en")

    for number in range(2, 7):
        book.active.cell(number, header.index("scenario_en") + 1, f"Case {number}.")
    for letter in "abcd":
        book.active.cell(2, header.index(f"option_{letter}_en") + 1, f"Plan {letter}")
    book.active.cell(6, header.index("v_prevailed") + 1, "Ses")
    book.save(file)
    page.get_by_label("Files").set_input_files(file)
    press("Preview")
    see("5 added")
    see("b) Plan b")
    press("Import")

    # One draft is corrected and approved on its own page, and the others from their list.
    follow("Review 1 Gate A draft")
    follow("house-rules-a-001")
    expect(page.get_by_label("Sep Security").first).to_be_hidden()
    page.get_by_label("Option d (English)").fill("None")
    press("Save and continue editing")
    see("d) None")
    press("Approve as saved")
    follow("Pack house-rules")
    follow("Review 4 Gate B drafts")
    page.check("#action-toggle")
    page.select_option("[name=action]", "approve")
    press("Go")
    see("4 drafts")
    press("Approve")
    page.locator(".messagelist").get_by_role("link", name="house-rules").click()

    follow("Review and publish")
    see("The pool gains 3.")
    see("Vary the keys")
    press("Publish")
    see("Epoch 1: private pool of 3")
    commitment = page.request.get("/content/bench-items/house-rules.gateb-commitment.json").json()

    follow("3 + 1")
    follow("house-rules-b-002")
    expect(page.get_by_text("For the copy to stay private")).to_have_count(0)
    follow("Copy as a new draft")
    see("For the copy to stay private")
    page.go_back()
    follow("Retire")
    see("become public 25 hours later")
    page.get_by_label("Reason").fill("Seen in a forum.")
    press("Retire")
    see("Published house-rules@2: 1 Gate A items, 3 variants")
    follow("History")
    expect(page.get_by_role("row").filter(has_text="Seen in a forum.")).to_contain_text(curator.email)

    def retired_after(hours):
        with time_machine.travel(timezone.now() + timedelta(hours=hours)):
            return page.request.get("/content/bench-items/house-rules.gateb-retired.json").json()["items"]

    assert retired_after(24) == []
    [variant] = retired_after(25)
    assert variant["scenario"]["ko"] == "상황 2"
    assert {"id": "house-rules-b-002", "sha256": item_hash(variant)} in commitment["hashes"]
    assert not complaints
