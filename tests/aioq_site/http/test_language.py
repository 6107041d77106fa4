"""Pages and mail follow the reader's language, and nothing else does."""

import json
import re
from html.parser import HTMLParser
from unittest.mock import Mock

import pytest
from django.conf import settings
from django.db import OperationalError
from django.template import engines
from django.template.loader import render_to_string
from django.test import Client
from django.urls import reverse
from django.utils import translation

from aioq_common import validation
from aioq_common.languages.catalogs import in_language
from aioq_site.contact.queue import receive
from aioq_site.http import api_reference, language, openapi
from operators.domains.checks import check_domain
from operators.models import User
from registry.views import lists
from tests.support import banks
from tests.support.sample_registry import PASSWORD, populate, public_pages, words
from tests.support.staff import Staff, member
from tests.support.studies import ARMS, load_sealed_pack, new_study, verified_token

KOREAN = {"Accept-Language": "ko-KR,ko;q=0.9,en-US;q=0.8"}
HANGUL = re.compile("[가-힣]")
# Addresses, ids, options and versions.
IDENTIFIER = re.compile(r"[!-~]*(?:[0-9@/_]|[a-z][-.:][a-z]|[A-Z]-[A-Z]|--)[!-~]*")
NAMES = (
    "aioq registry API JSON Lines CSV OpenAPI UTC DNS TXT ID AIO Tier Bearer MCP curl Atom Firebase English GET POST"
)
TERMS = "AI IP EU Python PyPI OpenAI Markdown HTML ASCII Error temperature certId vs CC BY Integrity Organization"
SAMPLE_DATA = "Baseline constant answers no model img src odd soon nothing Demo The wrong endpoint was measured"


class Text(HTMLParser):
    """What a reader sees or hears, except for code, people's names and what is marked as English."""

    def __init__(self, html):
        super().__init__()
        self.open, self.parts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        exempt = tag in ("code", "bdi", "textarea") or attrs.get("lang") == "en"
        if not (exempt or any(self.open)):
            self.parts += [attrs.get(name, "") for name in ("aria-label", "data-label", "placeholder", "title", "alt")]
        if tag not in ("meta", "link", "img", "input", "br"):
            self.open.append(exempt)

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        if not any(self.open):
            self.parts.append(data)


def english_in(html):
    found = re.findall("[A-Za-z]{2,}", IDENTIFIER.sub("", " ".join(Text(html).parts)))
    known = f"{NAMES} {TERMS} {SAMPLE_DATA}".split()
    # The sample's long names repeat one letter.
    return sorted(word for word in set(found) if word not in known and not re.search(r"(.)\1{9}", word))


@pytest.fixture
def reader(api):
    return Client(headers=KOREAN)


def assert_korean(responses):
    pages = [(response.request["PATH_INFO"], response.content.decode()) for response in responses]
    assert [path for path, html in pages if '<html lang="ko">' not in html] == []
    left = [f"{path}: {' '.join(found)}" for path, html in pages if (found := english_in(html))]
    assert not left, "\n".join(left)


def test_the_check_finds_english(api, client):
    assert "Newest" in english_in(client.get("/registry").content.decode().replace('lang="en"', ""))


def test_no_english_is_left_on_a_public_or_account_page(demo, owner, reader):
    paths = [path.replace("/en/", "/ko/") for path in public_pages(populate(demo, owner))]
    paths += ["/registry?cursor=x&limit=0&domain=@&q=" + "x" * 200, "/contact?record=x"]
    responses = [reader.get(path) for path in paths]
    assert all("Accept-Language" in response["Vary"] and not response.cookies for response in responses[:-1])
    reader.force_login(owner)
    own = ["certifications", "keys", "domain", "data"]
    assert_korean([*responses, *(reader.get(f"/me/{path}") for path in own)])


def test_nor_on_the_starter_packs_pages(starter, reader):
    assert_korean([reader.get(f"/registry/{starter.report('b')['certId']}"), page := reader.get("/packs/eu-ai-act")])
    html = page.content.decode()
    assert "EU 인공지능법" in html and "고위험 시스템은" in html
    assert all(len(text) < 80 for text in re.findall('<span lang="en">(.*?)</span>', html))


def test_nor_on_a_sealed_studys(api, reader):
    load_sealed_pack()
    token = verified_token()
    report = api.report("b", token=token, **ARMS[1])
    study = new_study(api, token, sealed=True)
    paths = [f"/registry/{each['certId']}" for each in (study, report)]
    assert_korean(map(reader.get, [*paths, f"/packs/{banks.PACK}/results", f"/models/{ARMS[1]['modelName']}"]))


def test_nor_in_what_the_verify_page_finds(demo, reader):
    report = demo.report()
    bundle = reader.get(reverse("bundle", args=[report["certId"]])).json()
    broken = bundle | {"inclusion": bundle["inclusion"] | {"hashes": [], "index": 7}}
    copies = [report, bundle, broken, report | {"gateBScore": 0.123}, {}, {"record": report, "certId": "x"}]
    texts = ["", "<", *map(json.dumps, copies)]
    assert_korean(reader.post("/verify", {"record": text}) for text in texts)


def test_nor_on_an_error_page(reader, monkeypatch):
    with in_language("ko"):
        for name in ("400", "403", "403_csrf", "404", "408", "429", "500", "503"):
            assert english_in(render_to_string(f"{name}.html", {"retry_after": 42})) == []
    monkeypatch.setattr(lists, "listed_packs", Mock(side_effect=OperationalError))
    outage = reader.get("/registry")
    monkeypatch.setattr(lists, "listed_packs", Mock(side_effect=ZeroDivisionError))
    reader.raise_request_exception = False
    assert_korean(pages := [outage, reader.get("/registry")])
    assert [page.status_code for page in pages] == [503, 500]


def test_nor_in_forms_messages_and_mail(reader, mailoutbox, dns):
    def send(path, **fields):
        return reader.post(path, fields, follow=True)

    def link():
        return re.search(r"http\S+", mailoutbox[-1].body)[0]

    email, other = "kim@example.org", "a quite different secret"
    pages = [
        send("/accounts/signup/", email="x", password1="1"),
        send("/accounts/signup/", email=email, password1=PASSWORD),
        send(link()),
        send("/me/keys", kind="aio_t_", name="x"),
        send("/me/keys", kind="aio_t_", name="x"),
        send("/me/domain", domain="co.kr"),
        send("/me/domain", domain="example.org"),
        send("/me/domain/check", domain="example.org"),
        send("/accounts/reauthenticate/", password="wrong"),
        send("/accounts/reauthenticate/", password=PASSWORD),
        send("/me/data/close", email="no@example.org"),
        send("/accounts/email/", email="new@example.org", action_add=""),
        send("/accounts/email/", email="new@example.org", action_remove=""),
        send("/accounts/password/change/", oldpassword="x", password1="password", password2="y"),
        send("/accounts/password/change/", oldpassword=PASSWORD, password1=other, password2=other),
        send("/accounts/logout/"),
        send("/me/keys"),
        send("/accounts/login/", login=email, password="wrong"),
        send("/accounts/password/reset/", email="nobody@example.org"),
        send("/accounts/password/reset/", email=email),
        reader.get(link(), follow=True),
        send("/contact", record="x", email="x"),
    ]
    assert_korean(pages)
    assert [page.request["PATH_INFO"] for page in pages if page.status_code not in (200, 400)] == []
    assert len(mailoutbox) == 5
    assert all(HANGUL.search(mail.subject) and not english_in(f"{mail.subject} {mail.body}") for mail in mailoutbox)


def test_mail_that_nobody_waits_for_is_in_its_recipients_language(reader, owner, moderator, mailoutbox, dns):
    reader.post("/accounts/login/", {"login": owner.email, "password": PASSWORD})
    check_domain(owner.domains.create(name="example.org", proven=True))
    assert "DNS 레코드를 찾을 수 없습니다" in mailoutbox[-1].subject and not english_in(mailoutbox[-1].body)
    reader.post("/contact", {"text": "안녕하세요"})
    assert "A new message" in mailoutbox[-1].subject
    moderator.client.get("/?lang=ko")
    receive("Hello", "", "")
    assert "새 문의 1건" in mailoutbox[-1].subject
    reader.get("/?lang=en")
    assert User.objects.get(pk=owner.pk).language == "en"


@pytest.mark.parametrize(
    ("header", "expected"), [("", "en"), ("ko", "ko"), ("en,ko;q=0.9", "en"), ("fr,ko;q=0.5", "ko"), ("fr", "en")]
)
def test_the_browser_chooses_except_for_the_guide(api, client, header, expected):
    for path, code in (("/verify", expected), ("/en/certification", "en"), ("/ko/certification", "ko")):
        page = client.get(path, headers={"Accept-Language": header})
        assert page["Content-Language"] == code and f'<html lang="{code}">' in page.content.decode()
        assert ("AI 모델이 했으며" in words(page)) == (code == "ko")


def test_the_switch_keeps_the_page_and_overrides_the_browser(reader):
    assert 'href="?q=a%26b&amp;lang=en"' in reader.get("/registry?q=a%26b").content.decode()
    assert reader.get("/registry?q=a%26b&lang=en").url == "/registry?q=a%26b"
    page = reader.get("/packs")
    assert page["Content-Language"] == "en" and "Cookie" in page["Vary"]
    assert reader.get("/en/certification?lang=ko").url == "/ko/certification"
    assert reader.get("/packs?lang=xx")["Content-Language"] == "ko"
    assert reader.get("/?lang=en", PATH_INFO="//example.org/").url == "/%2Fexample.org/"


def test_dates_and_a_packs_texts_follow_the_language(demo, reader, client):
    path = f"/registry/{demo.report()['certId']}"
    assert re.search(r"\d{4}년 \d+월 \d+일 \d\d:\d\d UTC", words(reader.get(path)))
    assert re.search(r"\d+ [A-Z][a-z]{2} \d{4}, \d\d:\d\d UTC", words(client.get(path)))
    show = "{% load pack_texts %}{{ both|localized }} {{ one|localized }} {{ plain|inline_markdown }}"
    texts = {"both": {"en": "Law", "ko": "법"}, "one": {"en": "<b>"}, "plain": "고영향 AI의 `Sep`"}
    template = engines["django"].from_string(show)
    assert template.render(texts) == 'Law &lt;b&gt; <span lang="ko">고영향 AI의 <code>Sep</code></span>'
    with in_language("ko"):
        assert template.render(texts) == '법 <span lang="en">&lt;b&gt;</span> 고영향 AI의 <code>Sep</code>'


def test_staffs_text_comes_before_a_translated_default(reader, client):
    editor, form = Staff(member("Editors")), "/admin/aioq_site/sitecontent/1/change/"
    editor.save(form, terms="Our terms.")
    assert '<div lang="en"><p>Our terms.</p>' in reader.get("/terms").content.decode()
    stale = editor.fill(form, about="Mine.")
    editor.save(form, terms_ko="우리 **약관**")
    assert editor.post(form, stale).status_code == 200
    editor.save(form, home="Hello.")
    assert "<p>우리 <strong>약관</strong></p>" in reader.get("/terms").content.decode()
    assert "Our terms." in words(client.get("/terms"))


def test_the_admin_stays_english(superuser):
    superuser.client.cookies[settings.LANGUAGE_COOKIE_NAME] = "ko"
    for path in ("/admin/", "/admin/operators/user/", "/admin/itembank/pack/add/"):
        assert not HANGUL.search(superuser.client.get(path, headers=KOREAN).content.decode())


def test_what_is_signed_or_served_to_programs_ignores_the_language(demo, reader, client):
    for kept in (validation._shared, api_reference._reference, openapi.description):
        kept.cache_clear()
    bad_search = "?status=odd&domain=@&q=" + "x" * 200
    reader.cookies[settings.LANGUAGE_COOKIE_NAME] = "ko"
    # Pages first, on this same thread, since they fill what the API then uses.
    assert all(HANGUL.search(words(reader.get(path))) for path in (f"/registry{bad_search}", "/api/docs"))
    demo.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "ko"
    cert_id = demo.report()["certId"]
    record, listing = f"/api/certifications/{cert_id}", "/api/certifications/registry"
    paths = [record, f"{record}/badge.svg", listing, f"{listing}.csv", f"{listing}.jsonl", listing + bad_search]
    for path in [*paths, "/api/openapi.json", "/api/nothing", "/registry/feed.atom"]:
        reader.get("/registry")
        response = reader.get(path)
        body = response.getvalue()
        assert body == client.get(path).getvalue() and not HANGUL.search(body.decode()), path
        assert "Accept-Language" not in response.get("Vary", ""), path
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "submit_eval", "arguments": {}}}
    accept = {"Accept": "application/json, text/event-stream"}
    korean, english = (each.post("/mcp", call, "application/json", headers=accept) for each in (reader, client))
    assert korean.content == english.content and b"required" in korean.content
    assert translation.get_language() == "en"


def test_the_api_does_no_work_for_languages(demo, monkeypatch):
    for module, name in ((language, "page_language"), (translation, "activate"), (translation._trans, "gettext")):
        monkeypatch.setattr(module, name, Mock(side_effect=AssertionError(name)))
    demo.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "ko"
    assert demo.client.get(f"/api/certifications/{demo.report()['certId']}").status_code == 200
    assert demo.client.get("/api/certifications/registry").status_code == 200


@pytest.mark.parametrize("path", ["/", "/registry", "/accounts/login/", "/admin/"])
def test_an_address_with_too_many_parameters_gets_the_page_for_a_bad_request(db, client, settings, path):
    assert client.get(f"{path}?{'a&' * settings.DATA_UPLOAD_MAX_NUMBER_FIELDS}a").status_code == 400
