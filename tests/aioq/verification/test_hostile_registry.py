"""Whatever a registry answers, the result is a verdict or a message. The `aioq` fixture refuses any traceback."""

import gzip
import itertools
import json
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from aioq.client import Registry
from aioq.errors import AttemptUsed, NotFound, Unavailable
from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER, later

GARBAGE = [
    (200, b"<html>\x1b[2J\xff"),
    (200, b"null"),
    (200, b"[" * 5000),
    (200, b'{"entries": [7], "results": [7], "items": [7], "hashes": [7], "keys": [7], "scoreReport": {"certId": 7}}'),
    (500, b'{"error": "x", "message": "\\u001b[2J", "details": [7, {"field": "\\u001b"}]}'),
]


def recorded(wire, run):
    """Runs once against the site, and from then on answers from what it said. Returns those answers by address."""
    answers = {}
    wire.after = lambda request, response: answers.setdefault(str(request.url), response)
    assert run().code in (0, 1)
    answers.update({url: (response.status_code, response.content) for url, response in answers.items()})
    absent = (404, b'{"error": "not_found", "message": "No."}')

    def replay(request):
        status, body = answers.get(str(request.url), absent)
        return httpx.Response(status, content=body)

    wire.site = replay
    wire.after = lambda request, response: response
    return answers


@pytest.mark.parametrize("command", ["audit", "banded", "hidden"])
def test_garbage_in_place_of_any_answer_never_passes(demo, aioq, wire, command):
    ids = registry_actions.history(demo)
    arguments = ["audit"] if command == "audit" else ["verify", ids[command]]
    with later(hours=26):
        answers = recorded(wire, lambda: aioq(*arguments, "--server", SERVER))
        for url, honest in answers.copy().items():
            for answers[url] in GARBAGE:
                outcome = aioq(*arguments, "--server", SERVER)
                assert outcome.code in (2, 3), (url, answers[url], outcome)
                assert "\x1b" not in outcome.out + outcome.err
            answers[url] = honest


def mutations(value):
    """Copies of a JSON value with one place in it replaced by something of another kind."""
    yield from (other for other in (None, [[]], "\ud800", 1e999) if other != value)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: changed} for changed in mutations(inner))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in mutations(value[0]))


def test_no_field_of_a_proof_can_be_spoiled_unnoticed(demo, aioq, wire):
    cert_id = demo.report()["certId"]
    answers = recorded(wire, lambda: aioq("verify", cert_id, "--server", SERVER))
    url = next(url for url in answers if url.endswith("kind=record"))
    for changed in mutations(json.loads(answers[url][1])):
        answers[url] = (200, json.dumps(changed).encode())
        assert aioq("verify", cert_id, "--server", SERVER).code in (2, 3), changed


@pytest.mark.parametrize("changes", [{"conditions": 7}, {"packId": []}, {"referenceBand": None}, {"margin": "wide"}])
def test_a_signed_and_logged_report_of_the_wrong_shape_is_a_finding(unprotected, aioq, changes):
    cert_id = unprotected.report()["certId"]
    sha256 = registry_actions.alter(cert_id, sign=True, **changes).sha256
    registry_actions.rewrite_log(lambda leaves: [leaves[0], leaves[1] | {"sha256": sha256}])
    outcome = aioq("audit", "--server", SERVER, "--json")
    assert outcome.code == 2
    assert {finding["subject"] for finding in outcome.json["findings"]} == {cert_id}


def instead(wire, path, response):
    wire.after = lambda request, honest: response(honest) if request.url.path.endswith(path) else honest


def test_a_record_left_out_of_the_export_is_named(demo, aioq, wire):
    left_out, _ = demo.report()["certId"], demo.report()
    instead(wire, ".jsonl", lambda honest: httpx.Response(200, content=honest.content.split(b"\n")[0]))
    assert f"{left_out}: It was logged, but is left out" in aioq("audit", "--server", SERVER).out


def test_an_endless_export_ends_the_audit(demo, aioq, wire, monkeypatch):
    monkeypatch.setattr("aioq.verification.audit.findings.MAX_FINDINGS", 5)
    demo.report()
    instead(wire, ".jsonl", lambda honest: httpx.Response(200, content=itertools.repeat(honest.content)))
    outcome = aioq("audit", "--server", SERVER)
    assert (outcome.code, outcome.out.count("The export has it twice")) == (2, 5)
    assert "did not finish" in outcome.out
    assert "  ok " not in outcome.out


@pytest.mark.parametrize("path", [".jsonl", "/checkpoint"])
def test_an_endless_answer_is_cut_off(demo, aioq, wire, path):
    instead(wire, path, lambda honest: httpx.Response(200, content=itertools.repeat(b"x" * (1 << 20))))
    outcome = aioq("audit", "--server", SERVER)
    assert outcome.code == 3
    assert "MiB" in outcome.err


def test_an_endless_list_of_withdrawals_is_a_finding(demo, aioq, wire):
    pages = (
        {"results": [{"certId": f"AIO-S0-{n}"}], "next": "http://other.test/?cursor=b1"} for n in itertools.count()
    )
    instead(wire, "/registry", lambda honest: httpx.Response(200, json=next(pages)))
    assert "It does not end" in aioq("audit", "--server", SERVER).out
    assert {request.url.host for request in wire.requests} == {"registry.test"}


def test_a_connection_lost_in_the_export_is_no_verdict(demo, aioq, wire):
    demo.report(), demo.report()

    def cut(honest):
        yield honest.content[:-100]
        raise httpx.ReadError("reset")

    instead(wire, ".jsonl", lambda honest: httpx.Response(200, content=cut(honest)))
    outcome = aioq("audit", "--server", SERVER, "--json")
    assert (outcome.code, outcome.json["error"]) == (3, "unavailable")


def scripted(*responses):
    script = iter(responses)
    return Registry(SERVER, httpx.MockTransport(lambda request: next(script)))


def test_the_client_waits_out_a_rate_limit_but_not_for_ever(monkeypatch):
    registry, waits = scripted(httpx.Response(429, headers={"Retry-After": "7"}), httpx.Response(200, json=[1])), []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda seconds: waits.append(int(seconds))))
    assert (registry.get("/"), waits) == ([1], [7])
    with pytest.raises(Unavailable):
        scripted(httpx.Response(429, headers={"Retry-After": "99999"})).get("/")


def test_the_client_raises_the_registrys_own_refusal():
    with pytest.raises(AttemptUsed, match=r"Used\.") as refusal:
        scripted(httpx.Response(410, json={"error": "attempt_used", "message": "Used.", "certId": "A"})).get("/")
    assert refusal.value.extra == {"certId": "A"}
    with pytest.raises(NotFound):
        scripted(httpx.Response(404, json={"error": "not_found", "message": "No."})).get("/")
    with pytest.raises(Unavailable, match="not as a registry does"):
        scripted(httpx.Response(404, text="A proxy's page")).get("/")


def test_the_client_unpacks_one_layer_of_compression_and_no_more():
    def packed(body, encoding):
        return scripted(httpx.Response(200, content=iter([body]), headers={"Content-Encoding": encoding}))

    assert packed(gzip.compress(b"[1]"), "gzip").get("/") == [1]
    with pytest.raises(Unavailable, match="compressed"):
        packed(gzip.compress(gzip.compress(b"[1]")), "gzip, gzip").get("/")


def test_the_client_names_a_redirect_and_does_not_follow_it():
    with pytest.raises(Unavailable, match=r"redirects to https://other\.test/"):
        scripted(httpx.Response(301, headers={"Location": "https://other.test/"})).get("/")


def test_the_command_starts_without_the_heavy_libraries():
    script = "import sys, aioq.cli.main; print({'django', 'httpx', 'openai', 'cryptography'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
