"""Takes a request from granian, and gives it to the WSGI application once its body is there."""

import gc
import io
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.urls import reverse

from aioq.errors import AioqError
from aioq_site import wsgi
from aioq_site.configuration import logs
from aioq_site.http import errors
from aioq_site.http.client_address import client_address, client_network
from aioq_site.http.json_bodies import LARGE_BODY
from aioq_site.operations import disk
from aioq_site.server import lanes, transfers
from itembank.admin.upload_limit import MAX_UPLOAD

Environ = dict[str, Any]

_ADMIN = reverse("admin:index")
_MEASURING = (reverse("attempt"), reverse("submit"))
# Longer answers take long enough to read that no other request should wait for them.
_BRIEF_BODY = 16 * 1024
_READ_METHODS = ("GET", "HEAD", "OPTIONS")
# granian closes a connection whose body was not read to its end, and the client must not send on it again.
_CLOSE = ("Connection", "close")
_UNPREFIXED = {"content-type": "CONTENT_TYPE", "content-length": "CONTENT_LENGTH"}


def application(scope: Any, protocol: Any) -> None:
    # This thread still has the id of its last request.
    logs.request_id.set(None)
    started, environ = time.perf_counter(), _environ(scope)
    client = client_network(address := client_address(environ))
    upload = transfers.Upload(protocol, _declared_length(environ))
    try:
        with lanes.open_request(client), ExitStack() as stack:
            lane = _admit(upload, environ, client, stack)
            _answer(protocol, environ, lane, [] if upload.complete else [_CLOSE])
    except AioqError as refusal:
        request = WSGIRequest(environ | {"REMOTE_ADDR": address, "CONTENT_TYPE": ""})
        response = errors.early_refusal(request, refusal)
        protocol.write_bytes(response.status_code, [*response.items(), _CLOSE], response.content)
        logs.log_request(request, response.status_code, time.perf_counter() - started)
    upload.linger()


def _environ(scope: Any) -> Environ:
    host, _, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "REMOTE_ADDR": scope.client,
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        # X_Forwarded_For would pass for the proxy's header.
        if "_" not in name:
            key = _UNPREFIXED.get(name) or f"HTTP_{name.upper().replace('-', '_')}"
            environ[key] = f"{environ[key]}{';' if name == 'cookie' else ','}{value}" if key in environ else value
    return environ


def _declared_length(environ: Environ) -> int | None:
    return None if "HTTP_TRANSFER_ENCODING" in environ else int(environ.get("CONTENT_LENGTH", 0))


def _admit(upload: transfers.Upload, environ: Environ, client: str, stack: ExitStack) -> lanes.Lane:
    """Receives the body, and holds the client's turn in the request's lane until `stack` closes."""
    if environ["REQUEST_METHOD"] in _READ_METHODS:
        lane = lanes.EXPORTS if environ["PATH_INFO"] in errors.EXPORT_PATHS else lanes.READS
        stack.enter_context(lane.turn(client))
        return lane
    is_admin = environ["PATH_INFO"].startswith(_ADMIN)
    # The view refuses such a body by its declared length. The admin still needs the form's first fields.
    refused = not is_admin and (upload.length or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    chunks = iter(()) if refused else upload.chunks()
    start = _take(chunks, LARGE_BODY)
    if len(start) < LARGE_BODY:
        lane = lanes.MEASURING if environ["PATH_INFO"] in _MEASURING and len(start) < _BRIEF_BODY else lanes.WRITES
        stack.enter_context(lane.turn(client))
        body: IO[bytes] = io.BytesIO(start)
    else:
        lane = lanes.ADMIN_UPLOADS if is_admin else lanes.LARGE_BODIES
        stack.enter_context(lane.turn(client))
        with disk.refusing_when_full():
            body = stack.enter_context(TemporaryFile())  # noqa: SIM115
            _spool(chain([start], chunks), body, is_admin=is_admin)
            body.flush()
        # A finished request is a cycle that holds its body, and the collector counts objects, not bytes.
        stack.callback(gc.collect)
    # Django reads as much as Content-Length says, and a chunked request has none.
    environ.setdefault("CONTENT_LENGTH", str(body.seek(0, io.SEEK_END)))
    body.seek(0)
    environ["wsgi.input"] = body
    return lane


def _take(chunks: Iterator[bytes], size: int) -> bytes:
    """At least this many bytes, or else all that are left."""
    taken = []
    for chunk in chunks:
        taken.append(chunk)
        if (size := size - len(chunk)) <= 0:
            break
    return b"".join(taken)


def _spool(chunks: Iterator[bytes], file: IO[bytes], *, is_admin: bool) -> None:
    """Keeps just over the limit, which is enough for the view to refuse it."""
    limit = MAX_UPLOAD if is_admin else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    for chunk in chunks:
        if file.tell() <= limit:
            file.write(chunk)
        # A browser shows the refusal only if its whole upload was taken.
        elif not is_admin:
            break


def _answer(protocol: Any, environ: Environ, lane: lanes.Lane, headers: transfers.Headers) -> None:
    if stream := lane.run(partial(_call_django, protocol, environ, headers)):
        next_chunk = partial(_take, iter(stream), transfers.SEND_BYTES)
        try:
            transfers.send(protocol, stream.status_code, headers, iter(lambda: lane.run(next_chunk), b""))
        finally:
            lane.run(stream.close)


def _call_django(protocol: Any, environ: Environ, headers: transfers.Headers) -> Any:
    """Hands a whole reply to granian, which sends it in its own time. One that streams is returned."""
    response = wsgi.application(environ, lambda status, given: headers.extend(given))
    if response.streaming:
        return response
    response.close()
    protocol.write_bytes(response.status_code, headers, response.content)
    return None
