"""Runs the SDK's stateless Streamable HTTP transport for the length of one WSGI request."""

import asyncio
from importlib.metadata import version
from typing import Any

import orjson
from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from aioq.formats.canonical import Document
from aioq_site.http.errors import domain_error
from aioq_site.mcp.schemas import described_tools
from aioq_site.mcp.tools import INSTRUCTIONS, TOOLS


def _result(document: Document, *, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(text=orjson.dumps(document).decode())
    # The TypeScript 1.x client checks even a refusal against the tool's output schema, and throws the reason away.
    if is_error:
        return types.CallToolResult(content=[text], is_error=True)
    return types.CallToolResult(content=[text], structured_content=document, is_error=False)


def _call(request: HttpRequest, name: str, arguments: Document) -> types.CallToolResult:
    try:
        return _result(TOOLS[name].call(request, arguments))
    except Exception as error:
        if refusal := domain_error(error):
            wait = {"retryAfter": refusal.retry_after} if hasattr(refusal, "retry_after") else {}
            return _result(refusal.document() | wait, is_error=True)
        # The SDK would send the client the exception's own text.
        raise RuntimeError("The registry failed to answer.") from error


async def _list_tools(context: ServerRequestContext, params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=described_tools())


async def _call_tool(context: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
    if params.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, "There is no such tool.")
    assert context.request
    return await sync_to_async(_call)(context.request.scope["django"], params.name, params.arguments or {})


SERVER = Server(
    "aioq",
    version=version("aioq"),
    instructions=INSTRUCTIONS,
    get_tool_input_schema=lambda name: next((t.input_schema for t in described_tools() if t.name == name), None),
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)


async def answer(request: HttpRequest, body: bytes) -> HttpResponse:
    origins = [settings.AIOQ_PUBLIC_URL, *settings.CSRF_TRUSTED_ORIGINS]
    manager = StreamableHTTPSessionManager(
        SERVER,
        stateless=True,
        json_response=True,
        max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        security_settings=TransportSecuritySettings(validate_host=False, allowed_origins=origins),
    )
    headers = [(name.lower().encode(), value.encode("latin-1", "replace")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": request.method, "path": request.path, "query_string": b"", "headers": headers}
    inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    inbox.put_nowait({"type": "http.request", "body": body})
    response = HttpResponse()

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode()
        response.write(message.get("body", b""))

    async with manager.run():
        await manager.handle_request(scope | {"django": request}, inbox.get, send)
    return response
