"""The OpenAPI description is valid, and the server keeps to it."""

import subprocess
import sys

import jsonschema
import pytest

from aioq_site.http.openapi import inlined, operations
from registry.certificates import import_certificates
from tests.support.clients import IDENTITY, LegacyIssuer, Site, command
from tests.support.studies import SUBMIT, post_study, study_body


def test_the_description_is_valid_openapi_3_1(api, tmp_path):
    command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "openapi.yaml")
    served = api.get("/api/openapi.json")
    assert (served["openapi"], served["servers"]) == ("3.1.0", [{"url": "http://127.0.0.1:8000"}])
    assert not [path for path in served["paths"] if path.endswith("/")]


def test_real_responses_have_their_described_shapes(demo):
    issuer, paper = LegacyIssuer(), demo.post("/api/eval/attempt", IDENTITY)
    import_certificates([issuer.certificate()], issuer.keys, "test")
    issued, hidden = demo.submit(paper.json()), demo.report()["certId"]
    command("withdraw_record", hidden, "--reason", "Abuse.", "--hide")
    practice = IDENTITY | {"packId": "eu-ai-act", "answers": [{"itemId": "open-1", "response": "V:Sep"}]}
    seen = [("startAttempt", paper), ("submitAnswers", issued), ("submitAnswers", demo.submit(paper.json()))]
    seen += [("submitAnswers", demo.post("/api/eval/submit", body)) for body in (practice, {})]
    started = post_study(demo)
    study, again = (demo.post(SUBMIT, study_body(started.json(), "b", None)) for _ in range(2))
    seen += [("startStudy", started), ("submitStudy", study), ("submitStudy", again)]
    for cert_id in (issued.json()["scoreReport"]["certId"], study.json()["study"]["certId"], hidden, "AIO-C0-7Q2M4X9A"):
        for method, path, operation in operations():
            if method == "get":
                query = {"from": 1, "to": 3} if "consistency" in path else dict.fromkeys(("a", "b", "id"), cert_id)
                response = demo.client.get(path.format(certId=cert_id, id="eu-ai-act", pack="eu-ai-act"), query)
                assert response.status_code == (401 if "/me/" in path else 200), path
                seen.append((operation["operationId"], response))
    described = {operation["operationId"]: inlined(operation["responses"]) for *_, operation in operations()}
    for name, response in seen:
        media_type = response["Content-Type"].partition(";")[0]
        schema = described[name][str(response.status_code)]["content"][media_type]["schema"]
        if media_type == "application/json":
            jsonschema.validate(response.json(), schema)


@pytest.mark.tools
def test_schemathesis_finds_no_500_and_no_mismatch(tmp_path):
    with Site(tmp_path, AIOQ_RATE_LIMIT="1000000/10m", AIOQ_READ_RATE_LIMIT="1000000/10m") as site:
        site.report()
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
        checks += "response_schema_conformance,negative_data_rejection"
        line = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/openapi.json", "--checks", checks]
        line += ["--seed", "1", "--max-examples", "40", "--generation-database", "none", "--no-color"]
        result = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
