"""JSON in and out of the API, within its limits."""

import re
from collections.abc import Iterable, Mapping
from typing import IO, Any

import orjson
from django.conf import settings
from rest_framework import negotiation, parsers, renderers
from rest_framework.request import Request

from aioq.errors import Invalid, Problem, TooLarge
from aioq.formats.jsonfile import MAX_DEPTH

# From this size a body is handled alone, and counts against a client's allowance at /mcp.
LARGE_BODY = 128 * 1024
MAX_VALUES = 200_000
_STRING = re.compile(rb'"[^"]*"')


def read_body(stream: Any, declared_length: str | None) -> bytes:
    """A body that is safe to parse. Once built, a value of two bytes can take two hundred."""
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if int(declared_length or 0) > limit or len(body := stream.read(limit + 1)) > limit:
        raise TooLarge(f"The body is larger than {limit >> 20} MiB.")
    if len(body) > MAX_VALUES and _has_too_many_values(body):
        raise TooLarge(f"The body holds more than {MAX_VALUES:,} JSON values.")
    return body


def _has_too_many_values(body: bytes) -> bool:
    """Each value but the outermost follows a comma, or is the first in its array or object."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value and its key take four quotes at most.
    if unescaped.count(b'"') > 4 * MAX_VALUES:
        return True
    marks = _STRING.sub(b"0", unescaped).translate(None, b" \t\r\n")
    opened = marks.count(b"[") + marks.count(b"{") - marks.count(b"[]") - marks.count(b"{}")
    return 1 + marks.count(b",") + opened > MAX_VALUES


def read_json_body(stream: IO[bytes], declared_length: str | None) -> Any:
    body = read_body(stream, declared_length)
    try:
        # Windows editors and PowerShell start a saved file with a byte-order mark.
        data = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise Invalid("The body is not valid JSON in UTF-8.", [Problem("body", str(error))]) from error
    return within_depth(data)


def within_depth(data: Any) -> Any:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return data
    raise Invalid("The body is nested too deeply.", [Problem("body", f"Use at most {MAX_DEPTH} levels.")])


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping | None = None) -> Any:
        assert parser_context
        return read_json_body(stream, parser_context["request"].META.get("CONTENT_LENGTH"))


class JSONRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return orjson.dumps(data)


class AlwaysJSON(negotiation.BaseContentNegotiation):
    """The API has one format, so `curl -d` works without a Content-Type or Accept header."""

    def select_parser(self, request: Request, parsers: Iterable[Any]) -> Any:
        return next(iter(parsers))

    def select_renderer(self, request: Request, renderers: Iterable[Any], format_suffix: str | None = None) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
