"""The logo and the texts that staff edit."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aioq_site.contact.queue import RETENTION
from aioq_site.models import SiteContent
from evaluation.attempts.erasure import UNUSED_RETENTION
from tests.support.sample_registry import words
from tests.support.staff import Staff, member, text_of

FORM = "/admin/aioq_site/sitecontent/1/change/"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
SVG = b'\xef\xbb\xbf<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><rect width="9" height="9"/></svg>'


@pytest.fixture
def editor(api):
    return Staff(member("Editors"))


def test_the_defaults_are_linked_from_sign_up_and_state_the_real_periods(api, client):
    sign_up = client.get("/accounts/signup/").content.decode().partition("</main>")[0]
    assert all(f'href="/{name}"' in sign_up for name in ("about", "terms", "privacy"))
    privacy = words(client.get("/privacy"))
    assert f"{UNUSED_RETENTION.days} days after it expired" in privacy
    assert f"{RETENTION.days} days after it is handled" in privacy
    assert "ask this registry’s staff" in words(client.get("/en/certification"))


def test_an_edit_shows_at_once_and_an_emptied_text_is_the_default_again(editor, moderator, client):
    assert moderator.client.get(FORM).status_code == 403
    as_a_browser_sends_it = editor.fill(FORM)["privacy"].replace("\n", "\r\n")
    editor.save(FORM, home="Run by **us**.", install_command="pip install 'aioq<1'", privacy=as_a_browser_sends_it)
    assert "Run by <strong>us</strong>." in client.get("/").content.decode()
    assert all("pip install 'aioq<1'" in words(client.get(path)) for path in ("/about", "/en/certification"))
    assert SiteContent.objects.values_list("about", "terms", "privacy").get() == ("", "", "")
    editor.save(FORM, home="")
    assert "Operators put a model" in words(client.get("/"))


def test_a_stale_form_overwrites_nothing(editor, superuser):
    stale = editor.fill(FORM, about="Mine.")
    superuser.save(FORM, terms="Theirs.")
    assert "Not saved" in text_of(editor.post(FORM, stale))
    assert SiteContent.objects.values_list("about", "terms").get() == ("", "Theirs.")


def test_markdown_brings_no_script_picture_style_or_second_title(editor, client):
    text = "# Top\n## Next\n<script>x</script> [a](javascript:x) ![b](/b.png) {{ 6|add:1 }}\n\n|a|\n|-:|\n|1|"
    editor.save(FORM, terms=text)
    html = client.get("/terms").content.decode().partition("<h1>Terms</h1>")[2]
    assert all(part in html for part in ("<h2>Top</h2>", "<h3>Next</h3>", "<td>1</td>", "{{ 6|add:1 }}"))
    assert not any(part in html for part in ("<script", 'href="javascript', "<img", "style="))


@pytest.mark.parametrize(("picture", "media_type"), [(PNG, "image/png"), (SVG, "image/svg+xml")])
def test_a_logo_is_served_as_what_it_is_until_it_is_removed(editor, client, picture, media_type):
    default = client.get("/logo")
    editor.save(FORM, new_logo=SimpleUploadedFile("logo.jpg", picture))
    editor.save(FORM, about="Another change.")
    served = client.get("/logo", headers={"If-None-Match": default["ETag"]})
    assert (served.content, served["Content-Type"]) == (picture, media_type)
    assert "sandbox" in served["Content-Security-Policy"]
    # A browser replaces the policy that it holds with the one in a 304.
    unchanged = client.get("/logo", headers={"If-None-Match": served["ETag"]})
    assert unchanged.status_code == 304 and "sandbox" in unchanged["Content-Security-Policy"]
    editor.save(FORM, remove_logo="on")
    assert client.get("/logo", headers={"If-None-Match": default["ETag"]}).status_code == 304


@pytest.mark.parametrize(
    ("picture", "reason"),
    [(b"<html></html>", "Give a PNG"), (b"%PDF\xff", "Give a PNG"), (PNG * 10_000, "at most 256")],
    ids=range(3),
)
def test_another_file_is_refused_and_what_was_typed_stays(editor, picture, reason):
    page = text_of(editor.save(FORM, new_logo=SimpleUploadedFile("logo.png", picture), about="Typed with care."))
    assert reason in page and "Typed with care." in page
    assert SiteContent.objects.values_list("logo_type", "about").get() == ("", "")
