"""A moderator deals with a flood and erases a record, and an operator leaves. Each state passes axe."""

import json

from playwright.sync_api import expect

from operators.credentials import create_credential
from operators.models import User
from tests.browser.test_accessibility import RULES, VIOLATIONS
from tests.browser.test_identity import press, sees, visitor  # noqa: F401
from tests.support.clients import IDENTITY, OPERATOR
from tests.support.staff import PASSWORD, member
from tests.support.traces import tables_holding


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def staff_sees(page, text):
    """Best practice is left out, as the admin's frame is Django's."""
    expect(page.locator("body")).to_contain_text(text)
    assert page.evaluate(VIOLATIONS, [rule for rule in RULES if rule != "best-practice"]) == []


def test_a_moderator_hides_a_flood_blocks_its_address_and_erases_a_record(visitor, demo):  # noqa: F811
    spammer = OPERATOR | {"email": "spam@example.org"}
    flood = [demo.report(modelName="buy-now", operator=spammer)["certId"] for _ in range(3)]
    personal = demo.report(modelName="unspeakable")["certId"]
    page = visitor("/admin/registry/record/", member("Moderators"))
    page.get_by_role("row", name=flood[0]).get_by_role("checkbox").check()
    page.select_option("[name=action]", "hide_selected")
    press(page, "Go")
    staff_sees(page, "1 selected")
    page.fill("[name=reason]", "Spam.")
    press(page, "Hide")
    for name in (flood[1], "Paper and answers", "spam@example.org"):
        follow(page, name)
    staff_sees(page, "it has no account")
    follow(page, "Hide the records")
    staff_sees(page, "2 selected")
    page.fill("[name=reason]", "Spam.")
    press(page, "Hide")
    staff_sees(page, "Records hidden: 2.")
    follow(page, "Block it")
    staff_sees(page, "anyone can give any address")
    press(page, "Block")
    staff_sees(page, "Blocked spam@example.org.")
    assert demo.post("/api/eval/attempt", IDENTITY | {"operator": spammer}).status_code == 403

    page.goto("/admin/registry/record/")
    follow(page, personal), follow(page, "Erase…")
    staff_sees(page, "This cannot be undone")
    page.fill("[name=reason]", "Personal data.")
    press(page, "Erase")
    staff_sees(page, "withdrawn and erased")
    follow(page, "Public page")
    sees(page, "Hidden record")
    assert not tables_holding("unspeakable")


def test_an_operator_downloads_and_closes_and_a_superuser_deletes_another(visitor, demo, owner, outsider):  # noqa: F811
    cert_id = demo.report(token=create_credential(owner, "aio_t_", "laptop"))["certId"]
    page = visitor("/me/certifications", owner)
    follow(page, "Your data")
    sees(page, "Download it")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download your data").click()
    assert json.loads(download.value.path().read_text())["attempts"][0]["record"]["scoreReport"]["certId"] == cert_id
    follow(page, "Close your account…")
    page.fill("[name=password]", PASSWORD)
    press(page, "Confirm")
    sees(page, "signed records stay public")
    for typed, said in ((outsider.email, "not this account"), (owner.email, "Your account is closed")):
        page.fill("[name=email]", typed)
        press(page, "Close my account")
        sees(page, said)

    page = visitor("/admin/operators/user/", User.objects.create_superuser("root@example.org", PASSWORD))
    follow(page, outsider.email), follow(page, "Delete")
    staff_sees(page, "Signed records stay")
    press(page, "Erase")
    staff_sees(page, "Erased: account (1)")
    assert tables_holding(owner.email) == tables_holding(outsider.email) == set()
