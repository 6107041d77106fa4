"""The OpenAPI description, from which /api/docs and the MCP tools take their schemas too."""

from functools import cache
from http import HTTPStatus
from threading import Lock
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from pydantic import TypeAdapter
from typing_extensions import is_typeddict

from aioq_common.links import public_url

_generating = Lock()


class TypedDictExtension(OpenApiSerializerExtension):
    """The types in `aioq.formats.schemas` describe responses to OpenAPI and to MCP alike."""

    target_class = dict

    @classmethod
    def _matches(cls, target: Any) -> bool:
        return is_typeddict(target)

    def get_name(self, auto_schema: AutoSchema, direction: str) -> str:
        return self.target.__name__

    def get_identity(self, auto_schema: AutoSchema, direction: str) -> str:
        return self.target.__name__

    def map_serializer(self, auto_schema: AutoSchema, direction: str) -> dict[str, Any]:
        schema = TypeAdapter(self.target).json_schema(ref_template="#/components/schemas/{model}")
        for name, part in schema.pop("$defs", {}).items():
            auto_schema.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name))
        return schema


class Schema(AutoSchema):
    def _get_response_for_code(self, serializer: Any, status_code: Any, *args: Any, **kwargs: Any) -> Any:
        response = super()._get_response_for_code(serializer, status_code, *args, **kwargs)
        response["description"] = HTTPStatus(int(status_code)).phrase
        if int(status_code) in (429, 503):
            response["headers"] = {"Retry-After": {"schema": {"type": "integer"}, "description": "Seconds to wait"}}
        return response


@cache
def description() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator  # It imports the views, which import `Schema`.

    # drf-spectacular loads its extensions on first use, and not safely across threads.
    with _generating:
        return SchemaGenerator().get_schema(public=True)


def operations() -> list[tuple[str, str, dict[str, Any]]]:
    paths = description()["paths"].items()
    return [(method, path, operation) for path, methods in paths for method, operation in methods.items()]


def inlined(part: Any) -> Any:
    """A part of the description with its references replaced by what they name."""
    match part:
        case {"$ref": str(reference)}:
            return inlined(description()["components"]["schemas"][reference.rpartition("/")[2]])
        case dict():
            return {key: inlined(value) for key, value in part.items()}
        case list():
            return [inlined(value) for value in part]
    return part


@csrf_exempt
def openapi_json(request: HttpRequest) -> HttpResponse:
    return HttpResponse(orjson.dumps(description() | {"servers": [{"url": public_url()}]}), "application/json")
