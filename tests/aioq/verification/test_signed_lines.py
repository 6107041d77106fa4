"""The audit's quick check confirms nothing that the full one would refuse."""

import json

import httpx
import orjson
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from aioq.formats.canonical import jcs, sha256_hex
from aioq.formats.signatures import Signer, read_key_document
from aioq.verification.audit.signed_lines import confirmed_sha256, surely_canonical
from registry.models import Record
from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER

SIGNER = Signer(Ed25519PrivateKey.generate())
KEYS = {SIGNER.public.kid: SIGNER.public}
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**63), 2**63)
NUMBERS |= st.builds(lambda digits, power: float(f"{digits}e{power}"), st.integers(-999, 999), st.integers(-10, 22))
TEXTS = st.text() | st.text("a\x7f\u2028\ud7ff\ue000\uffff\U0001f600", max_size=2)


def line_of(message):
    return message[:-1] + b"," + orjson.dumps(SIGNER.signature_fields(message))[1:]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.dictionaries(TEXTS, NUMBERS | TEXTS | st.lists(NUMBERS, max_size=2), max_size=2))
def test_what_is_surely_canonical_is_what_rfc8785_writes(value):
    message = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    assert not surely_canonical(message, orjson.loads(message)) or jcs(json.loads(message)) == message


@pytest.mark.parametrize(
    "rest",
    [
        *(f'"n":{number}' for number in ("1.0", "-0", "-0.0", "0.50", "1e-6", "[1e16]", 2**53, -(2**53), 2**70, "NaN")),
        '"n":1,"n":2',
        '"z":1,"n":2',
        '"n": 1',
        '"n":"\\u0041"',
        '"\uffff":1,"\U0001f600":2',
        '"signatureAlg":"Ed25519"',
    ],
)
def test_a_well_signed_message_that_is_not_canonical_is_not_confirmed(rest):
    assert confirmed_sha256(line_of(f'{{"certId":"AIO-S0-1",{rest}}}'.encode()), KEYS) is None


def test_a_line_is_confirmed_only_as_it_was_signed():
    line = line_of(message := jcs({"certId": "AIO-S0-1", "n": [0.05, -1, 10], "name": "한글"}))
    assert confirmed_sha256(line, KEYS) == sha256_hex(message)
    for changed in (line.replace(b"0.05", b"0.06"), line[:-1] + b',"extra":1}', line + b"{}"):
        assert confirmed_sha256(changed, KEYS) is None
    assert confirmed_sha256(line, {}) is None


def test_the_export_of_real_records_is_confirmed(demo, client):
    demo.report()
    line = client.get("/api/certifications/registry.jsonl").getvalue().strip()
    keys = read_key_document(demo.get("/.well-known/aio-cert-key.json"))
    assert confirmed_sha256(line, keys) == Record.objects.get().sha256


def test_workers_find_a_forgery_even_if_the_connection_is_then_lost(unprotected, aioq, wire, monkeypatch):
    monkeypatch.setattr("aioq.verification.audit.signed_lines.MIN_RECORDS_FOR_WORKERS", 0)
    monkeypatch.setattr("aioq.verification.audit.signed_lines.BATCH_BYTES", 4000)
    forged, *_ = [unprotected.report()["certId"] for _ in range(3)]
    registry_actions.alter(forged, sign=False, modelName="Another")

    def cut(honest):
        yield honest.content
        raise httpx.ReadError("reset")

    wire.after = lambda request, honest: (
        httpx.Response(200, content=cut(honest)) if request.url.path.endswith(".jsonl") else honest
    )
    found = aioq("audit", "--server", SERVER, "--json").json
    assert [finding["subject"] for finding in found["findings"]] == [forged]
    assert found["counts"]["records"] == 2 and "reset" in found["stopped"]
