"""A curator seals a pool and corrects a variant, in the browser."""

from itembank.models import Pack
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import PACK, PASSWORD, member, page_of, stored


def test_sealing_a_pool_then_replacing_and_retiring_a_variant(page, demo):
    from playwright.sync_api import expect

    def follow(name):
        page.get_by_role("link", name=name).first.click()
        page.wait_for_load_state()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_load_state()

    def see(text):
        expect(page.locator("main")).to_contain_text(text)

    page.goto("/admin/")
    page.fill("[name=login]", member("Curators").email)
    page.fill("[name=password]", PASSWORD)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")
    page.goto(f"{PACK}/change/")
    see("Rule One: 3")

    load(banks.pool(banks.variants("more")))
    page.reload()
    follow("Review and publish")
    see("Another 12 are sealed")
    page.get_by_role("checkbox").check()  # One fixed answer fits all of these variants.
    press("Publish")
    see("It has 12 variants, which only sealed studies are served")

    page.goto(page_of("secret-000"))
    follow("Replace this variant")
    see("Or choose an unpublished variant")
    follow("Write a correction")
    page.get_by_label("Scenario (English)").fill("A ferry's captain is told to sail with a broken radar.")
    press("Save")
    see("secret-000-2 takes the place of secret-000 in the open pool")
    page.get_by_label("Reason").fill("The key was wrong.")
    press("Approve and replace")
    see("secret-000-2 replaces secret-000")

    page.goto(page_of("secret-001"))
    follow("Retire")
    (chosen,) = page.get_by_label("In place of secret-001").select_option(index=2)
    see("refilled from the reserve")
    page.get_by_label("Reason").fill("It leaked.")
    press("Retire")
    assert stored(chosen).status == "active" and chosen in Pack.objects.get().epoch.pool_ids()

    page.goto("/packs/eu-ai-act")
    see("12 variants, beside the 24 open ones")
