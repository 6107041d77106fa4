from playwright.sync_api import expect

from tests.support.studies import ARMS, load_sealed_pack, start_study, submit_study, verified_token


def test_a_reader_goes_from_the_home_page_to_a_sealed_study_a_report_and_the_guide(new_page, api):
    load_sealed_pack()
    token = verified_token()
    report = api.report(token=token, **ARMS[1])
    submit_study(api, start_study(api, token, sealed=True), None, None)
    api.report("", modelName="blank-model")
    page = new_page(java_script_enabled=False, viewport={"width": 375, "height": 700})

    page.goto("/")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("row").filter(has_text="Sealed: no difference shown").get_by_role("link").click()
    expect(page.locator(".finding")).to_contain_text("On the sealed pool, no difference was shown")
    expect(page.locator(".finding")).to_be_in_viewport(ratio=1)
    expect(page.locator(".figures tbody th")).to_contain_text(["Sealed pool", "Gate B", "Gate A"])

    page.locator("#sealed").get_by_role("link", name="this operator’s report").click()
    expect(page.locator(".eyebrow")).to_contain_text(report["certId"])
    page.get_by_role("link", name="A study", exact=True).click()
    expect(page.get_by_role("heading", name="Compare with a study")).to_be_in_viewport()
