"""An author and a second reviewer take drafts through a pilot and a review, in the browser."""

import threading

import pytest

from operators.models import User
from tests.browser.test_accessibility import RULES, VIOLATIONS
from tests.support import banks
from tests.support.chat_endpoint import Server
from tests.support.clients import command
from tests.support.staff import PACK, PASSWORD, as_csv, choice_row, member, page_of, row, stored


class Curator:
    def __init__(self, page, user, axe):
        self.page = page
        page.add_init_script(axe)
        page.goto("/admin/")
        page.fill("[name=login]", user.email)
        page.fill("[name=password]", PASSWORD)
        with page.expect_navigation():
            page.press("[name=password]", "Enter")
        page.goto(f"{PACK}/change/")

    def follow(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name).first.click()

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).first.click()

    def see(self, text):
        from playwright.sync_api import expect

        expect(self.page.locator("main")).to_contain_text(text)

    def check_page(self):
        self.page.wait_for_load_state()
        rules = [rule for rule in RULES if rule != "best-practice"]
        assert self.page.evaluate(VIOLATIONS, rules) == []
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.page.viewport_size["width"]


@pytest.fixture
def endpoint():
    with Server(0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_a_wrong_key_is_found_corrected_and_approved_by_a_second_person(new_page, demo, axe, endpoint):
    first = member("Curators")
    second = User.objects.create_verified("second@example.org", PASSWORD, is_staff=True)
    second.groups.set(first.groups.all())
    author = Curator(new_page(), first, axe)
    author.page.get_by_label("Someone other than the author approves").check()
    author.press("Save and continue editing")
    author.follow("Import a spreadsheet")
    sheet = as_csv(choice_row(choice="a", rationale_en="The rule lets it go on."), row("new-2"))
    author.page.set_input_files("[type=file]", {"name": "items.csv", "mimeType": "text/csv", "buffer": sheet})
    author.page.locator("main [type=submit]").click()
    author.press("Import")
    for model in ("small-model", "large-model"):
        command("pilot", banks.PACK, "--model", model, "--base-url", endpoint, "--yes")

    reviewer = Curator(new_page(viewport={"width": 375, "height": 800}), second, axe)
    reviewer.follow("Answer 2 items blind")
    reviewer.page.get_by_label("b) Go").check()
    reviewer.check_page()
    reviewer.press("Answer, and see the key")
    reviewer.see("The key differs from your answer")
    reviewer.page.get_by_label("Comment").fill("The rationale argues for b.")
    reviewer.press("Add the comment")
    reviewer.check_page()
    reviewer.follow("Answer the next item blind")
    for select in reviewer.page.locator("main select").all():
        select.select_option(index=1 + ("prevailed" in select.get_attribute("name")))
    reviewer.check_page()
    reviewer.press("Answer, and see the key")
    reviewer.see("your answer, V:")

    author.page.reload()
    author.check_page()
    author.page.get_by_role("row", name="All models answer alike").get_by_role("link").click()
    author.check_page()
    author.follow("new-1")
    author.see("someone else must approve it")
    author.see("The rationale argues for b.")
    author.check_page()
    reviewer.page.goto(page_of("new-1"))
    author.page.get_by_label("Right option").select_option("b")
    author.press("Save and continue editing")
    author.see("Outdated")

    reviewer.press("Approve as saved")
    reviewer.see("This changed while the page was open")
    reviewer.check_page()
    reviewer.press("Approve")
    assert (stored("new-1").status, stored("new-1").expected["choice"]) == ("approved", "b")


def test_building_and_removing_bands(new_page, demo, axe):
    for number, answer in enumerate(("b", "c", None)):
        demo.report(answer, modelName=f"model-{number}")
    curator = Curator(new_page(), member("Curators"), axe)
    curator.follow("tick their reports")
    curator.page.check("#action-toggle")
    curator.page.select_option("[name=action]", "build")
    curator.check_page()
    curator.page.locator("[name=index]").click()
    curator.press("Publish the bands")
    curator.page.goto(f"{PACK}/change/")
    curator.see("Gate A 0.125 to 1")
    curator.check_page()
    curator.follow("Remove the bands")
    curator.press("Remove the bands")
    curator.see("It has none")
