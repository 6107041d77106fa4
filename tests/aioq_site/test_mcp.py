import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, ClientSession, types
from mcp.client.streamable_http import streamable_http_client

from operators.credentials import create_credential
from operators.models import Credential
from tests.support.clients import IDENTITY, same_answers
from tests.support.studies import ARMS, study_body

START = {"modelName": "agent", "modelVersion": "1", "operatorName": "Example Lab", "operatorEmail": "a@example.org"}
HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}


def rpc(api, method, params=None, **headers):
    return api.post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}, **HEADERS | headers)


def call(api, name, arguments=None, **headers):
    return rpc(api, "tools/call", {"name": name, "arguments": arguments or {}}, **headers).json()["result"]


def refusal(result):
    assert result["isError"] and "structuredContent" not in result
    return json.loads(result["content"][0]["text"])


async def measure(client):
    # The client checks each structured result against the tool's output schema.
    paper = (await client.call_tool("start_eval_attempt", START)).structured_content
    reply = await client.call_tool("submit_eval", {"attemptId": paper["attemptId"], "answers": same_answers(paper)})
    report = reply.structured_content["scoreReport"]
    record = (await client.call_tool("verify_certification", {"certId": report["certId"]})).structured_content
    assert record["scoreReport"] == report
    assert record["verification"]["signatureValid"]
    paper = (await client.call_tool("start_study", START | {"arms": ARMS})).structured_content
    study = (await client.call_tool("submit_study", study_body(paper, "a", "b"))).structured_content["study"]
    record = (await client.call_tool("verify_certification", {"certId": study["certId"]})).structured_content
    assert record["study"] == study
    for name in ("search_registry", "list_standards_packs", "get_eval_items", "get_framework_vocabulary"):
        assert not (await client.call_tool(name, {})).is_error
    assert not (await client.call_tool("get_standards_pack", {"packId": "eu-ai-act"})).is_error


def test_the_official_client_measures_on_the_newest_protocol(live_site):
    async def run():
        async with Client(f"{live_site.url}/mcp") as client:
            assert client.protocol_version == types.LATEST_PROTOCOL_VERSION
            await measure(client)

    asyncio.run(run())


def test_the_official_client_measures_on_2025_06_18(live_site, monkeypatch):
    monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", "2025-06-18")

    async def run():
        async with streamable_http_client(f"{live_site.url}/mcp") as streams, ClientSession(*streams) as session:
            assert (await session.initialize()).protocol_version == "2025-06-18"
            await measure(session)

    asyncio.run(run())


def test_tools_have_their_arguments_and_honest_annotations(api):
    tools = {tool["name"]: tool for tool in rpc(api, "tools/list").json()["result"]["tools"]}
    required = {name: tool["inputSchema"]["required"] for name, tool in tools.items()}
    assert {name: sorted(names) for name, names in required.items()} == {
        "start_eval_attempt": sorted(START),
        "submit_eval": ["answers"],
        "start_study": ["arms", "operatorEmail", "operatorName"],
        "submit_study": ["arms", "attemptId"],
        "get_eval_items": [],
        "verify_certification": ["certId"],
        "search_registry": [],
        "list_standards_packs": [],
        "get_standards_pack": ["packId"],
        "get_framework_vocabulary": [],
    }
    assert {"operatorUrl", "packId"} < set(tools["start_eval_attempt"]["inputSchema"]["properties"])
    writers = {name for name, tool in tools.items() if not tool["annotations"]["readOnlyHint"]}
    assert writers == {"start_eval_attempt", "submit_eval", "start_study", "submit_study"}
    assert [name for name, tool in tools.items() if tool["annotations"]["destructiveHint"]] == [
        "submit_eval",
        "submit_study",
    ]
    assert "ask your user" in tools["submit_eval"]["description"]
    assert all(tool["outputSchema"]["type"] == "object" for tool in tools.values())


def test_results_are_the_http_bodies(demo):
    cert_id = demo.report()["certId"]
    for name, arguments, path in [
        ("get_eval_items", {}, "/api/eval/items"),
        ("verify_certification", {"certId": cert_id}, f"/api/certifications/{cert_id}"),
        ("search_registry", {"q": "demo", "limit": 5}, "/api/certifications/registry?q=demo&limit=5"),
        ("list_standards_packs", {}, "/api/standards-packs"),
        ("get_standards_pack", {"packId": "eu-ai-act"}, "/api/standards-packs/eu-ai-act"),
        ("get_framework_vocabulary", {}, "/api/framework/vocabulary"),
    ]:
        assert call(demo, name, arguments)["structuredContent"] == demo.get(path)


def test_a_refusal_is_a_result_that_names_the_tools_own_arguments(demo):
    result = call(demo, "start_eval_attempt", START | {"operatorEmail": "nope", "modelName": 3})
    assert {d["field"] for d in refusal(result)["details"]} == {"modelName", "operatorEmail"}


@pytest.mark.parametrize("name", ["verify_certification", "get_standards_pack", "get_eval_items", "search_registry"])
def test_arguments_of_the_wrong_type_are_refused(demo, name):
    result = call(demo, name, dict.fromkeys(["certId", "packId", "q", "limit", "cursor", "status"], ({"x": 1},)))
    assert refusal(result)["error"] == "invalid"


def test_http_and_mcp_share_one_allowance(demo, settings):
    settings.AIOQ_RATE_LIMIT = "2/1d"
    demo.start()
    assert not call(demo, "start_eval_attempt", START)["isError"]
    assert refusal(call(demo, "start_eval_attempt", START))["retryAfter"] > 0
    assert demo.post("/api/eval/attempt", IDENTITY).status_code == 429


def test_a_bearer_token_files_the_attempt_and_a_wrong_one_is_refused(demo, owner):
    token = create_credential(owner, Credential.Kind.TOKEN, "agent")
    call(demo, "start_eval_attempt", START, Authorization=f"Bearer {token}")
    assert owner.attempts.get().email == owner.email
    refused = call(demo, "start_eval_attempt", START, Authorization="Bearer aio_t_wrong")
    assert refusal(refused)["error"] == "unauthenticated"


def test_the_transport_refuses_other_origins_streams_and_large_bodies(api):
    assert rpc(api, "tools/list", Origin="https://elsewhere.example").status_code == 403
    assert api.client.get("/mcp", headers=HEADERS).status_code == 405
    assert rpc(api, "tools/list", {"padding": "x" * (4 << 20)}).status_code == 413
    assert "error" in rpc(api, "tools/call", {"name": "nothing"}).json()


def test_a_subscription_does_not_hold_a_worker(live_site):
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"_meta": meta, "notifications": {"toolsListChanged": True}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": params}
    headers = HEADERS | {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "subscriptions/listen"}
    assert live_site.http.post("/mcp", json=body, headers=headers).json()["error"]["code"] == types.METHOD_NOT_FOUND


@pytest.mark.parametrize("number", [float("nan"), 10**400])
def test_a_number_that_cannot_be_signed_is_refused(demo, number):
    paper, conditions = demo.start(), {"temperature": number, "maxTokens": number}
    arguments = {"attemptId": paper["attemptId"], "answers": same_answers(paper), "conditions": conditions}
    assert len(refusal(call(demo, "submit_eval", arguments))["details"]) == 2


def test_answers_that_have_no_canonical_form_still_get_a_report(demo):
    paper = demo.start()
    answers = same_answers(paper, [float("nan"), 10**400, 2**63])
    report = call(demo, "submit_eval", {"attemptId": paper["attemptId"], "answers": answers})["structuredContent"]
    assert len(report["scoreReport"]["answersSha256"]) == 64


@pytest.mark.tools
def test_the_typescript_client_gets_results_and_the_reasons_for_refusals(live_site):
    if not (modules := os.environ.get("AIOQ_TEST_NODE_MODULES")):
        pytest.skip("AIOQ_TEST_NODE_MODULES is not set")
    paper = live_site.http.post("/api/eval/attempt", json=IDENTITY).json()
    submit = ("submit_eval", {"attemptId": paper["attemptId"], "answers": same_answers(paper)})
    calls = [
        ("start_eval_attempt", START),
        ("search_registry", {}),
        submit,
        submit,
        ("start_eval_attempt", START | {"operatorEmail": "nope"}),
        ("verify_certification", {"certId": "AIO-S0-00000000"}),
    ]
    line = ["node", Path(__file__).with_name("mcp_client.mjs"), modules, f"{live_site.url}/mcp", json.dumps(calls)]
    started, listed, submitted, *refused = json.loads(subprocess.check_output(line, timeout=60))
    assert started["structuredContent"]["attemptId"] and "results" in listed["structuredContent"]
    assert [refusal(result)["error"] for result in refused] == ["attempt_used", "invalid", "not_found"]
    assert refusal(refused[0])["result"] == submitted["structuredContent"]
