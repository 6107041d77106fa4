"""What holds on every page."""

import re
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from aioq.errors import RateLimited, TimedOut, Unavailable
from aioq_site.http.openapi import operations
from aioq_site.server import rsgi
from operators.credentials import create_credential
from tests.support.sample_registry import MARKUP, populate, public_pages, words

OWN_PAGES = ["/me/certifications", "/me/keys", "/me/domain", "/me/data", "/contact"]


@pytest.fixture
def ids(demo, owner):
    return populate(demo, owner)


def test_pages_keep_names_as_text_and_give_away_nothing(client, ids, owner):
    badges = [f"/api/certifications/{cert_id}/badge.svg" for cert_id in vars(ids).values()]
    public = {path: client.get(path) for path in [*public_pages(ids), "/registry/feed.atom", *badges]}
    client.force_login(owner)
    for path, response in (public | {path: client.get(path) for path in OWN_PAGES}).items():
        html = response.content.decode()
        assert response.status_code in (200, 400, 404), path
        assert "default-src 'none'" in response["Content-Security-Policy"], path
        assert not re.search(rf'{MARKUP}|href="javascript| style=|<style|<script>|<\w+ src="(?!/\w)', html), path
        assert "unspeakable" not in html, path
        assert not re.search(r"secret-0(?!00)|operator@example", html), path
        if path in public:
            assert not re.search(r"att_[0-9a-f]|owner@example", html), path
            assert not response.cookies and "Cookie" not in response.get("Vary", ""), path
    assert MARKUP in words(public[f"/registry/{ids.markup}"])


def test_a_page_takes_no_more_queries_with_more_records(client, demo, ids, owner):
    def counts():
        for path in [*public_pages(ids), "/registry/feed.atom", *OWN_PAGES]:
            with CaptureQueriesContext(connection) as queries:
                client.get(path)
            yield path, len(queries)

    client.force_login(owner)
    dict(counts())  # Fills what a process keeps.
    before = dict(counts())
    for number in range(3):
        demo.report(token=create_credential(owner, "aio_t_", f"token {number}"))
    assert [path for path, count in counts() if count > before[path]] == []
    # The header of a signed-in visitor reads their session and their user.
    assert (before["/registry"], before["/api/docs"]) == (6, 2)
    client.logout()
    signed_out = dict(counts())
    assert (signed_out["/registry"], signed_out["/api/docs"]) == (4, 0)


@pytest.mark.parametrize("name", ["400", "403", "403_csrf", "404", "408", "429", "500", "503"])
def test_error_pages_need_no_request_or_database(name):
    html = render_to_string(f"{name}.html", {"retry_after": 42})
    assert f"Error {name[:3]}" in html
    assert ("42 seconds" in html) == (name in ("429", "503"))


def test_an_empty_registry_says_what_to_do(api, client):
    assert "No results to show yet" in words(client.get("/"))
    assert "No pack can be measured here yet" in words(client.get("/en/certification"))
    assert "how to measure a model" in words(client.get("/registry"))
    assert "import_bank" in words(client.get("/packs"))
    assert ElementTree.fromstring(client.get("/registry/feed.atom").content).find("{*}entry") is None


def test_the_api_reference_has_every_operation_and_no_dead_anchor(client):
    html = client.get("/api/docs").content.decode()
    anchors = set(re.findall(r' id="([^"]+)"', html))
    assert {operation["operationId"] for _, _, operation in operations()} | {"getBadge"} <= anchors
    assert set(re.findall(r'href="#([^"]+)"', html)) <= anchors
    assert "<code>operator.email</code>" in html and "<code>answers[].itemId</code>" in html


def test_a_slash_after_a_page_leads_to_it_and_after_the_api_to_nothing(client, demo, owner):
    report = demo.report()["certId"]
    for path in ("/registry", f"/registry/{report}", "/models/demo-model", "/api/docs", "/en/certification"):
        response = client.get(f"{path}/?limit=1", follow=True)
        assert (response.redirect_chain, response.status_code) == ([(f"{path}?limit=1", 301)], 200)
    owner.is_staff = owner.is_superuser = True
    owner.save()
    client.force_login(owner)
    for path in ("/api/certifications/registry/", "/mcp/", "/healthz/", "/nothing/", "/admin/nothing/"):
        assert client.get(path).status_code == 404, path
    assert client.get("/", PATH_INFO="//example.org/").status_code == 404


def test_a_limited_export_is_a_page_for_a_browser_and_json_for_a_program(client, api, settings):
    settings.AIOQ_READ_RATE_LIMIT = "0/m"
    page = client.get(reverse("export-csv"), headers={"Accept": "text/html,*/*;q=0.8"})
    assert (page.status_code, f"again in {page['Retry-After']} second" in words(page)) == (429, True)
    assert "style-src 'self'" in page["Content-Security-Policy"]
    assert client.get(reverse("export-jsonl"), headers={"Accept": "*/*"}).json()["error"] == "rate_limited"


@pytest.mark.parametrize(
    ("error", "status"), [(TimedOut("Late."), 408), (RateLimited(5), 429), (Unavailable("Busy."), 503)]
)
def test_the_servers_own_refusals_are_pages_where_a_browser_asked_for_one(monkeypatch, error, status):
    def refused(path, accept):
        scope = Mock(method="GET", path=path, query_string="", client="127.0.0.1", server="127.0.0.1:80")
        scope.headers, protocol = {"accept": accept}, Mock()
        rsgi.application(scope, protocol)
        code, headers, _ = protocol.write_bytes.call_args.args
        return code, dict(headers)["Content-Type"].partition(";")[0]

    monkeypatch.setattr(rsgi.lanes, "open_request", Mock(side_effect=error))
    assert refused("/verify", "text/html") == refused(reverse("export-csv"), "text/html") == (status, "text/html")
    assert refused("/verify", "*/*") == refused("/api/eval/attempt", "text/html") == (status, "application/json")
