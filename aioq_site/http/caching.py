"""Cache-Control, ETags and compression.

A reply that may hold a secret is never compressed, since its size could give the secret away.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers
from isal import isal_zlib

from aioq_site.http import errors
from aioq_site.http.cors import OWN_ACCOUNT

MIN_COMPRESSED_BYTES = 4096
# With zlib, which Django's own middleware uses, compressing would take longer than all the rest of an export.
_GZIP = {"level": 1, "wbits": 31}
_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)


def cache_and_compress(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        rule = response.get("Cache-Control")
        if rule is None:
            response["Cache-Control"] = rule = _default_rule(request, response)
        # Static files and the logo bring their own ETag.
        if response.status_code != 200 or "no-store" in rule or "private" in rule or "ETag" in response:
            return response
        if response.streaming or len(response.content) >= MIN_COMPRESSED_BYTES:
            patch_vary_headers(response, ["Accept-Encoding"])
            compress = _ACCEPTS_GZIP.search(request.META.get("HTTP_ACCEPT_ENCODING", ""))
        else:
            compress = None
        if not response.streaming:
            # Weak, because it stands for the compressed form too.
            tag = f'"{hashlib.sha256(response.content).hexdigest()[:32]}"'
            response["ETag"] = f"W/{tag}"
            if (held := request.META.get("HTTP_IF_NONE_MATCH", "")) == "*" or tag in held:
                return _not_modified(response)
        return _compressed(response) if compress else response

    return middleware


def _default_rule(request: HttpRequest, response: HttpResponse) -> str:
    is_read = request.method in ("GET", "HEAD") and response.status_code == 200
    in_session = settings.SESSION_COOKIE_NAME in request.COOKIES and not errors.is_data(request)
    if not is_read or in_session or request.path.startswith(OWN_ACCOUNT):
        return "no-store"
    # A page with a CSRF token or a message sets a cookie.
    # Any other may be kept, but is asked for again at each use, so that a hidden record does not linger.
    return "private, no-cache" if response.cookies else "no-cache"


def _not_modified(response: HttpResponse) -> HttpResponse:
    response.status_code, response.content = 304, b""
    del response["Content-Length"], response["Content-Type"]
    return response


def _compressed(response: Any) -> HttpResponse:
    response["Content-Encoding"] = "gzip"
    if response.streaming:
        response.streaming_content = _gzip_chunks(response.streaming_content)
    else:
        response.content = isal_zlib.compress(response.content, **_GZIP)
        response["Content-Length"] = len(response.content)
    return response


def _gzip_chunks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = isal_zlib.compressobj(**_GZIP)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()
