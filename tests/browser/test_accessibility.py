"""Every page, light and dark, wide and narrow: WCAG 2.2 AA, no overflow, and nothing blocked or from elsewhere."""

import re

import pytest
from django.template.loader import render_to_string

from aioq_common.languages.catalogs import in_language
from tests.support.sample_registry import PASSWORD, populate, public_pages
from tests.support.studies import ARMS, load_sealed_pack, new_study, verified_token

RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
VIOLATIONS = """async rules => (await axe.run({runOnly: rules, resultTypes: ["violations"]})).violations.map(
    found => `${found.id}: ${found.nodes.map(node => node.html).slice(0, 3)}`)"""


def empty_pages(page):
    for path in ("/", "/registry", "/packs"):
        page.goto(path)
        yield


def error_pages(page, language):
    for name in ("400", "403", "403_csrf", "408", "429", "500", "503"):
        with in_language(language):
            html = render_to_string(f"{name}.html", {"retry_after": 30})
        page.route(f"**/{name}", lambda route, request, html=html: route.fulfill(body=html, content_type="text/html"))
        page.goto(f"/{name}")
        yield


def failed_verifications(page):
    for text in ('{"certId": "AIO-S0-00000000", "signature": ""}', "{"):
        page.goto("/verify")
        page.fill("#record", text)
        with page.expect_navigation():
            page.click("form:has(#record) button")
        yield


def sealed_study(page, api):
    load_sealed_pack()
    token = verified_token()
    api.report("b", token=token, **ARMS[1])
    yield page.goto(f"/registry/{new_study(api, token, sealed=True)['certId']}")


def account_pages(page, email, mailoutbox):
    def send(**fields):
        for name, value in fields.items():
            page.fill(f"[name={name}]:visible", value)
        with page.expect_navigation():
            page.locator("form:has(.field) button").first.click()

    def open_mail():
        page.goto(re.search(r"http\S+", mailoutbox[-1].body)[0])

    yield page.goto("/accounts/signup/")
    yield send(email=f"{'w' * 60}@example.org", password1="1")
    yield send(password1=PASSWORD)
    yield open_mail()
    page.context.clear_cookies()
    yield open_mail()
    yield page.goto("/accounts/password/reset/")
    yield send(email=email)
    yield open_mail()
    for path in ("confirm-email/x", "password/reset/key/1-x", "password/reset/key/done", "inactive", "login"):
        yield page.goto(f"/accounts/{path}/")
    yield send(login=email, password="wrong")
    yield send(password=PASSWORD)
    yield page.goto("/me/keys")
    yield send(name="laptop")
    yield send(name="laptop")
    for path in ("password/change", "logout", "email"):
        yield page.goto(f"/accounts/{path}/")
    yield send(email=f"{'n' * 60}@example.org")
    yield send(password=PASSWORD)
    yield open_mail()


# Colours do not depend on the width, nor the layout on the scheme.
@pytest.mark.parametrize(
    ("scheme", "width", "locale"), [("light", 375, "en"), ("dark", 1280, "en"), ("light", 375, "ko")]
)
def test_every_page_is_accessible_and_fits(
    new_page, axe, request, owner, mailoutbox, live_server, scheme, width, locale
):
    page = new_page(color_scheme=scheme, locale=locale, viewport={"width": width, "height": 800})
    page.add_init_script(axe)
    faults = []
    page.on("request", lambda sent: sent.url.startswith(live_server.url) or faults.append(sent.url))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(error))

    def visits():
        yield from empty_pages(page)
        yield from error_pages(page, locale)
        yield from failed_verifications(page)
        yield from map(page.goto, public_pages(populate(request.getfixturevalue("demo"), owner)))
        yield page.goto(f"/{locale}/certification")
        yield from sealed_study(page, request.getfixturevalue("demo"))
        yield from account_pages(page, owner.email, mailoutbox)

    for _ in visits():
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        faults += [f"{page.url} {violation}" for violation in page.evaluate(VIOLATIONS, RULES)]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{page.url} overflows")
    assert faults == []
