"""Telling what kind of picture a logo is. Its file's name and its sender may say anything."""

import re
from contextlib import suppress

from defusedxml import ElementTree

from aioq.errors import Invalid

MAX_LOGO_BYTES = 256 * 1024
_SIGNATURES = {"image/png": rb"\x89PNG\r\n\x1a\n", "image/jpeg": rb"\xff\xd8\xff", "image/webp": rb"(?s)RIFF....WEBP"}


def logo_type(picture: bytes) -> str:
    if len(picture) > MAX_LOGO_BYTES:
        raise Invalid(f"A logo may have at most {MAX_LOGO_BYTES // 1024} KB. It is shown 28 pixels high.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, picture):
            return media_type
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        if ElementTree.fromstring(picture).tag == "{http://www.w3.org/2000/svg}svg":
            return "image/svg+xml"
    raise Invalid("Give a PNG, JPEG or WebP picture, or an SVG that declares no entities.")
