import pytest
from playwright.sync_api import expect

from operators.credentials import create_credential
from tests.browser.test_accessibility import RULES, VIOLATIONS
from tests.support.clients import OPERATOR, Api
from tests.support.sample_registry import PASSWORD
from tests.support.studies import load_sealed_pack, new_study, verified_token


def test_a_reader_goes_from_a_search_to_a_model_a_pack_and_an_operator(new_page, starter):
    token, who = verified_token(), {"modelName": "lab/Zephyrine-7B", "modelVersion": "Q4_K_M"}
    for response in ("a", None):
        starter.report(response, token=token, operator=OPERATOR | {"name": "Université"}, **who)
    starter.report("b", **who)
    page = new_page(java_script_enabled=False)

    page.goto("/registry")
    page.get_by_label("Model, operator or record id").fill("zephyrine 7b q4_k_m universite")
    page.get_by_label("Pack", exact=True).select_option("eu-ai-act")
    page.get_by_text("Dates and more filters").click()
    page.get_by_label("Issued from").fill("2020-01-01")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("link", name="lab/Zephyrine-7B").first.click()
    expect(page.get_by_role("link", name="1 other run")).to_be_visible()

    page.get_by_role("link", name="All results for this model").click()
    expect(page.locator("#verified")).to_contain_text("2 reports")
    expect(page.locator("#unverified")).to_contain_text("1 report")
    page.locator("#verified").get_by_role("link", name="eu-ai-act").click()
    expect(page.locator("tbody .interval")).to_have_count(2)
    page.get_by_role("link", name="example.org").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("example.org")

    page.wait_for_load_state()
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Compare the ticked reports").click()
    expect(page.locator(".verdict")).to_have_text(["Beyond the margin"] * 2)


def test_an_operator_compares_reports_from_two_pages_on_another_host_name(page, starter, owner, settings):
    token = create_credential(owner, "aio_t_", "laptop")
    oldest, *_, newest = [starter.report("a", token=token)["certId"] for _ in range(26)]
    page.goto("/me/certifications")
    page.get_by_label("Email").fill(owner.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    settings.AIOQ_PUBLIC_URL = settings.AIOQ_PUBLIC_URL.replace("localhost", "127.0.0.1")

    page.get_by_label(f"Pick {newest}").check()
    page.get_by_role("button", name="Compare the ticked reports").click()
    page.get_by_role("link", name="Older").click()
    page.get_by_label(f"Pick {oldest}").check()
    page.get_by_role("button", name="Compare the ticked reports").click()
    expect(page.get_by_label("First report’s id")).to_have_value(oldest)
    expect(page.get_by_label("Second report’s id")).to_have_value(newest)


@pytest.mark.parametrize(("scheme", "width"), [("light", 375), ("dark", 1280)])
def test_sealed_scores_are_accessible_and_fit(new_page, axe, client, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    page.add_init_script(axe)
    load_sealed_pack()
    api, token = Api(client), verified_token()
    new_study(api, token, sealed=True)
    cert_id = api.report(token=token, modelName="second-model")["certId"]
    for path in ("/models/second-model", "/packs/eu-ai-act/results", f"/registry/{cert_id}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("sealed", ignore_case=True)
        assert page.evaluate(VIOLATIONS, RULES) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
