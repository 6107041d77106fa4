"""CORS, ETags, Cache-Control and compression."""

import gzip

import pytest
from django.test import RequestFactory

from aioq.errors import TimedOut
from aioq_site.http.errors import early_refusal
from aioq_site.http.openapi import operations
from tests.support.clients import IDENTITY, command

WRITES = ["/api/eval/attempt", "/api/eval/submit", "/api/eval/study", "/api/eval/study/submit"]
PREFLIGHT = {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}
GZIP = {"Accept-Encoding": "br, gzip;q=0.5"}


@pytest.mark.parametrize("path", WRITES)
def test_any_origin_may_post_without_cookies_and_a_preflight_is_free(api, settings, path):
    settings.AIOQ_RATE_LIMIT = "1/10m"
    for _ in range(2):
        asked = api.client.options(path, headers=PREFLIGHT)
        assert (asked.status_code, asked["Access-Control-Allow-Origin"]) == (204, "*")
        assert "Access-Control-Allow-Credentials" not in asked
    replies = [api.post(path, {}), api.post(path, {}), early_refusal(RequestFactory().post(path), TimedOut("Late."))]
    assert [(r.status_code, r["Access-Control-Allow-Origin"]) for r in replies] == [(400, "*"), (429, "*"), (408, "*")]


@pytest.mark.parametrize("path", ["/api/me/certifications", "/accounts/login/", "/admin/", "/mcp"])
def test_other_paths_allow_no_other_origin(api, path):
    assert "Access-Control-Allow-Origin" not in api.client.options(path, headers=PREFLIGHT)


def test_every_post_describes_its_408():
    assert sorted(path for _, path, operation in operations() if "408" in operation["responses"]) == sorted(WRITES)


def test_a_kept_copy_serves_until_the_record_is_hidden(demo):
    cert_id = demo.report(modelName="Insulting")["certId"]
    record = f"/api/certifications/{cert_id}"
    paths = [record, f"{record}/badge.svg", f"{record}/bundle.json", "/api/certifications/registry"]
    paths += ["/", "/registry", f"/registry/{cert_id}", "/registry/feed.atom"]
    held = {path: {"If-None-Match": demo.client.get(path)["ETag"]} for path in paths}
    for path in paths:
        again = demo.client.get(path, headers=held[path] | GZIP)
        assert (again.status_code, again.content, again["Cache-Control"]) == (304, b"", "no-cache"), path
    command("withdraw_record", cert_id, "--reason", "Abuse.", "--hide")
    for path in paths:
        after = demo.client.get(path, headers=held[path])
        assert after.status_code == 200 and b"Insulting" not in after.content, path


def test_the_checkpoint_and_errors_are_never_kept(demo):
    for path in ("/api/log/checkpoint", "/api/certifications/AIO-S0-00000000", "/registry/AIO-S0-00000000"):
        response = demo.client.get(path, headers={"If-None-Match": "*"})
        assert response["Cache-Control"] == "no-store" and "ETag" not in response


@pytest.mark.parametrize("path", ["/api/openapi.json", "/api/docs", "/api/certifications/registry.jsonl"])
def test_large_public_reads_are_compressed_for_those_who_ask(demo, path):
    demo.report()
    plain = demo.client.get(path, headers={"Accept-Encoding": "gzip;q=0, identity"})
    packed = demo.client.get(path, headers=GZIP)
    assert (plain.get("Content-Encoding"), packed["Content-Encoding"]) == (None, "gzip")
    assert gzip.decompress(packed.getvalue()) == plain.getvalue()
    assert "Accept-Encoding" in plain["Vary"] and "Accept-Encoding" in packed["Vary"]


def test_what_may_hold_a_secret_is_neither_compressed_nor_shared(demo, superuser, monkeypatch):
    monkeypatch.setattr("aioq_site.http.caching.MIN_COMPRESSED_BYTES", 0)
    paper = demo.client.post("/api/eval/attempt", IDENTITY, "application/json", headers=GZIP)
    own = [superuser.client.get(path, headers=GZIP) for path in ("/registry", "/me/keys", "/admin/")]
    form = demo.client.get("/contact", headers=GZIP)
    assert [response.status_code for response in (paper, form, *own)] == [201, 200, 200, 200, 200]
    assert all("no-store" in response["Cache-Control"] for response in (paper, *own))
    assert "private" in form["Cache-Control"]
    assert not any("Content-Encoding" in response or "ETag" in response for response in (paper, form, *own))


@pytest.mark.parametrize("layer", ["E", "e", "Evidence", "L3"])
def test_the_vocabulary_can_be_asked_for_one_layer(api, layer):
    whole, one = (api.get("/api/framework/vocabulary", layer=each) for each in ("", layer))
    assert (whole["codeCount"], one["codeCount"], one["layers"]) == (39, 10, [whole["layers"][1]])
    assert api.get("/api/framework/vocabulary", 400, layer="x")["details"][0]["field"] == "layer"
