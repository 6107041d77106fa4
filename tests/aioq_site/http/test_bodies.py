"""What one request may make the site build or store."""

import io
import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aioq.errors import TooLarge
from aioq_site.http import json_bodies
from aioq_site.http.json_bodies import LARGE_BODY, MAX_VALUES, read_body
from evaluation.models import Submission

TRICKY = st.text('\\",[]{}: a', max_size=6)
DOCUMENTS = st.recursive(st.none() | TRICKY, lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner))


def values_in(data):
    children = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return 1 + sum(map(values_in, children))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(DOCUMENTS, st.sampled_from([None, 1]))
def test_values_are_counted_exactly_whatever_the_strings_hold(document, indent):
    body = json.dumps(document, indent=indent).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_bodies, "MAX_VALUES", values_in(document))
        assert read_body(io.BytesIO(body), None) == body
        patch.setattr(json_bodies, "MAX_VALUES", values_in(document) - 1)
        with pytest.raises(TooLarge):
            read_body(io.BytesIO(body), None)


@pytest.mark.parametrize("path", ["/api/eval/attempt", "/api/eval/submit", "/mcp"])
def test_too_many_values_are_refused(api, path):
    response = api.post(path, [{}] * MAX_VALUES)
    assert response.status_code == 413
    assert "200,000 JSON values" in response.json()["message"]


def test_large_bodies_at_mcp_have_an_allowance(api, settings):
    settings.AIOQ_RATE_LIMIT = "2/30d"
    ping, accept = {"jsonrpc": "2.0", "id": 1, "method": "ping"}, "application/json, text/event-stream"
    large = ping | {"params": {"padding": "x" * LARGE_BODY}}
    statuses = [api.post("/mcp", body, Accept=accept).status_code for body in (large, large, large, ping)]
    assert statuses == [200, 200, 429, 200]


def test_only_the_first_ignored_ids_are_stored(demo):
    ids = [f"{number:03}" + "\x01" * 197 for number in range(500)]
    paper, answers = demo.start(), [{"itemId": item_id, "response": "b"} for item_id in ids]
    result = demo.submit(paper, answers).json()
    assert result["ignoredItemIds"] == ids[:13]
    assert result["notes"][-1] == "500 ids were not served. ignoredItemIds lists the first 13."
    assert len(Submission.objects.get().remarks) < 17_000
    assert demo.submit(paper, answers).json()["result"] == result


def test_a_body_refused_unread_closes_its_connection_openly(live_site):
    refusal = live_site.http.post("/api/eval/submit", content=b" " * (5 << 20))
    assert (refusal.status_code, refusal.headers["Connection"]) == (413, "close")
    assert live_site.http.post("/api/eval/submit", json={}).status_code == 400


@pytest.mark.parametrize(
    ("method", "path", "chunked", "status"),
    [
        ("POST", "/api/eval/submit", False, 413),
        ("POST", "/api/eval/submit", True, 413),
        ("GET", "/healthz", False, 200),
    ],
)
def test_a_client_that_sends_all_of_an_unwanted_body_first_still_gets_the_reply(
    live_site, method, path, chunked, status
):
    # Far more than the sockets' buffers hold. Unlike httpx, this client gives up when its sending fails.
    body = b" " * (32 << 20)
    with closing(HTTPConnection(urlsplit(live_site.url).netloc, timeout=30)) as connection:
        connection.request(method, path, iter([body]) if chunked else body)
        reply = connection.getresponse()
    assert (reply.status, reply.headers["Connection"]) == (status, "close")
