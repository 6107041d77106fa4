"""Each tool's input and output schema, cut from the OpenAPI description so that the two cannot drift."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from mcp import types

from aioq.formats.canonical import Document
from aioq_site.http.openapi import inlined, operations
from aioq_site.mcp.tools import TOOLS, Tool


@cache
def described_tools() -> list[types.Tool]:
    by_id = {operation["operationId"]: inlined(operation) for *_, operation in operations()}
    return [
        types.Tool(
            name=name,
            title=tool.title,
            description=tool.description,
            input_schema=_input(tool, by_id[tool.operation]),
            output_schema=_output(by_id[tool.operation]),
            annotations=types.ToolAnnotations(
                read_only_hint=not tool.writes,
                destructive_hint=tool.irreversible,
                idempotent_hint=not tool.writes or tool.irreversible,
                open_world_hint=tool.irreversible,
            ),
        )
        for name, tool in TOOLS.items()
    ]


def _body(part: Document) -> dict[str, Any]:
    return part["content"]["application/json"]["schema"]


def _fields(schema: Document, tool: Tool, prefix: str = "") -> Iterator[tuple[str, Document, bool]]:
    for name, inner in schema["properties"].items():
        if any(path.startswith(f"{name}.") for path in tool.renamed):
            yield from _fields(inner, tool, f"{name}.")
        else:
            yield prefix + name, inner, name in schema.get("required", ())


def _input(tool: Tool, operation: Document) -> dict[str, Any]:
    fields: list[Any] = [
        (p["name"], p["schema"] | {"description": p.get("description", "")}, p.get("required"))
        for p in operation.get("parameters", ())
    ]
    fields += _fields(_body(operation["requestBody"]), tool) if "requestBody" in operation else ()
    named = [(name, schema, required) for path, schema, required in fields if (name := tool.renamed.get(path, path))]
    return {
        "type": "object",
        "properties": {name: schema for name, schema, _ in named},
        "required": [name for name, _, required in named if required],
    }


def _output(operation: Document) -> dict[str, Any]:
    bodies = [_body(response) for status, response in operation["responses"].items() if status.startswith("2")]
    return bodies[0] if len(bodies) == 1 else {"type": "object", "anyOf": bodies}
