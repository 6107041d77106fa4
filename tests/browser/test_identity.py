"""An operator proves a domain, a reader reports an impostor, and staff run the site. Each state passes axe."""

import re

import pytest
from playwright.sync_api import expect

from operators.models import User
from tests.browser.test_accessibility import RULES, VIOLATIONS
from tests.support.clients import OPERATOR
from tests.support.sample_registry import PASSWORD

LOGO = b"""<svg xmlns="http://www.w3.org/2000/svg" width="112" height="28">
<style>rect { fill: teal }</style><rect width="112" height="28"/>
<script>document.documentElement.id = "ran"</script></svg>"""


@pytest.fixture(params=[("light", 375), ("dark", 1280)], ids=["phone", "desktop"])
def visitor(request, new_page, axe):
    scheme, width = request.param

    def arrive(path, user=None):
        page = new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
        page.add_init_script(axe)
        page.goto(path)
        if user:
            page.fill("[name=login]", user.email)
            page.fill("[name=password]", PASSWORD)
            press(page, "Sign in")
        return page

    return arrive


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def sees(page, text):
    expect(page.locator("body")).to_contain_text(text)
    # A click returns before the next page has its styles.
    page.wait_for_load_state()
    # The admin's own markup is Django's.
    if "/admin/" not in page.url:
        assert page.evaluate(VIOLATIONS, RULES) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_an_operator_proves_a_domain_and_a_reader_reports_an_impostor(visitor, demo, owner, dns, mailoutbox):
    root = User.objects.create_superuser("root@example.org", PASSWORD)
    operator = visitor("/me/domain", owner)
    sees(operator, "shown as unverified")
    for typed, said in (("co.uk", "Anyone can register"), (f"{'w' * 63}.example", "wwww"), ("Lab.example", "Add this")):
        operator.get_by_label("Domain", exact=True).fill(typed)
        press(operator, "Add the domain")
        sees(operator, said)
    press(operator, "Check now lab.example")
    sees(operator, "DNS has no TXT record")
    name, value = operator.get_by_role("region", name="lab.example").locator("code").all_inner_texts()
    dns.publish(name, f'"{value}"')
    press(operator, "Check now lab.example")
    sees(operator, "verified, and in use")
    operator.get_by_role("link", name="bearer token").click()
    operator.get_by_label("Token name").fill("laptop")
    press(operator, "Make a token")
    claimed = OPERATOR | {"url": "https://lab.example/"}
    real = demo.report(token=operator.inner_text("#secret"), operator=claimed)["certId"]
    fake = demo.report("", operator=claimed)["certId"]

    reader = visitor("/registry")
    sees(reader, "verified: lab.example")
    reader.goto(f"/registry/{real}")
    sees(reader, "It shows who ran the measurement")
    expect(reader.get_by_role("link", name=claimed["url"])).to_be_visible()
    reader.goto(f"/registry/{fake}")
    sees(reader, "Example Lab unverified")
    expect(reader.get_by_role("link", name=claimed["url"])).to_have_count(0)
    reader.get_by_role("link", name="Report a problem").click()
    reader.get_by_label("Message").fill("We did not run this.")
    sees(reader, "Tell the moderators")
    press(reader, "Send")
    sees(reader, "Message received")

    staff = visitor(re.search(r"http\S+", mailoutbox[-1].body)[0], root)
    sees(staff, "We did not run this.")
    staff.get_by_role("link", name=re.compile(r"Message \d")).click()
    sees(staff, fake)
    staff.get_by_role("link", name="Mark as handled").click()
    press(staff, "Mark as handled")
    sees(staff, "Marked 1 as handled.")


def test_staff_vouch_set_who_may_measure_and_make_the_site_their_own(visitor, demo, owner):
    staff = visitor("/admin/", User.objects.create_superuser("root@example.org", PASSWORD))
    sees(staff, "None is waiting")
    staff.get_by_role("link", name="Domains").click()
    staff.get_by_role("link", name="Vouch for a domain").click()
    staff.get_by_label("address").fill(owner.email)
    staff.get_by_label("Domain:").fill("lab.example")
    press(staff, "Vouch")
    sees(staff, "Vouched for lab.example")
    staff.goto("/admin/")
    staff.get_by_role("link", name="Measuring policy").click()
    staff.get_by_label("Who may measure").select_option("domains")
    press(staff, "Save")
    sees(staff, "It takes effect at once")
    staff.goto("/admin/")
    staff.get_by_role("link", name="Logo and texts").click()
    staff.get_by_label("New logo").set_input_files({"name": "logo.svg", "mimeType": "image/svg+xml", "buffer": LOGO})
    staff.get_by_label("Install command").fill("pip install our-aioq.whl")
    staff.get_by_label("Home text:").fill("Run by the **Example Standards Body**.")
    press(staff, "Save")
    sees(staff, "In Markdown")

    reader = visitor("/")
    sees(reader, "Run by the Example Standards Body.")
    assert reader.locator(".brand img").bounding_box()["width"] == 112
    for link, text in (
        ("About", "our-aioq.whl"),
        ("Terms", "When you submit"),
        ("Privacy", "Erasure"),
        ("Contact", "Write to"),
    ):
        reader.get_by_role("contentinfo").get_by_role("link", name=link).click()
        sees(reader, text)
    reader.goto("/en/certification")
    expect(reader.locator("main")).to_contain_text("Here you need a verified domain")
    reader.goto("/logo")
    assert reader.evaluate("document.documentElement.id") == ""
    sees(visitor("/me/domain", owner), "Staff vouch for this domain")
