"""/api/docs: the OpenAPI description as one page that needs no script."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from aioq.formats.canonical import Document
from aioq_common.languages.catalogs import in_language
from aioq_site.http.openapi import description, inlined, operations

_FIRST_TAGS = ("measuring", "registry", "packs")
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} entries",
    "default": "{} if not given",
}


@require_safe
def api_reference(request: HttpRequest) -> HttpResponse:
    # The description is kept for the API too, so it must not be made in a reader's language.
    with in_language(settings.LANGUAGE_CODE):
        reference = _reference()
    return render(request, "api.html", reference)


@cache
def _reference() -> Document:
    groups = defaultdict[str, list[Document]](list, {tag: [] for tag in _FIRST_TAGS})
    for method, path, operation in operations():
        groups[operation["tags"][0]].append(_operation(method, path, operation))
    schemas = [
        {"name": name, "text": schema.get("description", ""), "fields": list(_fields(schema))}
        for name, schema in description()["components"]["schemas"].items()
    ]
    return {"groups": [group for group in groups.items() if group[1]], "schemas": schemas}


def _operation(method: str, path: str, operation: Document) -> Document:
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    security = operation.get("security", [{}])
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path,
        "text": operation.get("description", ""),
        "bearer": "" if not any(security) else "optional" if {} in security else "required",
        "parameters": [
            _field(each["name"], each["schema"] | {"description": each.get("description", "")}, each.get("required"))
            for each in operation.get("parameters", [])
        ],
        "body": list(_fields(inlined(body))),
        "responses": [
            {"status": status, "text": response["description"], "type": _content(response)}
            for status, response in sorted(operation["responses"].items())
        ],
    }


def _content(message: Document) -> str:
    types = (
        [_type(body["schema"]) if media == "application/json" else media]
        for media, body in message.get("content", {}).items()
    )
    return format_html_join(" or ", "{}", types)


def _fields(schema: Document, prefix: str = "") -> Iterator[Document]:
    for name, inner in schema.get("properties", {}).items():
        yield _field(prefix + name, inner, name in schema.get("required", ()))
        for option in (inner, *inner.get("oneOf", ()), *inner.get("allOf", ())):
            yield from _fields(option, f"{prefix}{name}.")
        yield from _fields(inner.get("items", {}), f"{prefix}{name}[].")


def _field(name: str, schema: Document, required: bool | None) -> Document:
    text = schema.get("description", "")
    return {
        "name": name,
        "type": _type(schema),
        "required": required,
        # The generator describes a choice by listing its values, which the type already shows.
        "text": "" if text.startswith("* `") else text,
        "bounds": ", ".join(words.format(schema[key]) for key, words in _BOUNDS.items() if key in schema),
    }


def _type(schema: Document) -> SafeString:
    return format_html_join(" or ", "{}", ([words] for words in dict.fromkeys(_alternatives(schema))))


def _alternatives(schema: Document) -> list[str]:
    if "$ref" in schema:
        return [format_html('<a href="#schema-{0}">{0}</a>', schema["$ref"].rpartition("/")[2])]
    if options := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        return [words for option in options for words in _alternatives(option)]
    if values := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return [format_html("<code>{}</code>", json.dumps(value)) for value in values]
    kind = schema.get("type", "any")
    if kind == "array":
        return [format_html("list of {}", _type(schema.get("items", {})))]
    return kind if isinstance(kind, list) else [kind]
