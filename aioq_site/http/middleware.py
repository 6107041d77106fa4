"""What happens to every request on its way to a view."""

import random
import time
from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.urls import is_valid_path, resolve
from django.utils.deprecation import MiddlewareMixin
from django.utils.encoding import escape_uri_path

from aioq.errors import RateLimited
from aioq_site.configuration import logs
from aioq_site.http import cors, errors
from aioq_site.http.client_address import client_address
from aioq_site.http.rate_limits import spend_on_costly_read

View = Callable[[HttpRequest], Any]

DATA_POLICY = "default-src 'none'; frame-ancestors 'none'"


def identify_client_and_log(get_response: View) -> View:
    """Sets the client's address, the host and the request id for all that follows, and logs the response."""

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        logs.request_id.set(request_id := f"{random.getrandbits(64):016x}")
        meta = request.META
        meta["REMOTE_ADDR"] = client_address(meta)
        try:
            request.get_host()
        except DisallowedHost:
            response = errors.wrong_host()
        else:
            # From here on every absolute link, those in account mail too, is on the public URL.
            meta["wsgi.url_scheme"], _, meta["HTTP_HOST"] = settings.AIOQ_PUBLIC_URL.partition("://")
            response = get_response(request)
        response["X-Request-ID"] = request_id
        logs.log_request(request, response.status_code, time.perf_counter() - started)
        return response

    return middleware


def drop_trailing_slash(get_response: View) -> View:
    """Leads from a page's address with a slash at its end to the page. The API's paths stay exact."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code != 404 or not request.path.endswith("/") or request.method not in ("GET", "HEAD"):
            return response
        path, query = request.path.rstrip("/"), request.META.get("QUERY_STRING")
        match = is_valid_path(path)
        # The admin matches every path, and would add the slash again.
        if not match or match.namespace == "admin" or errors.is_program_path(path):
            return response
        return HttpResponsePermanentRedirect(escape_uri_path(path) + (f"?{query}" if query else ""))

    return middleware


@convert_exception_to_response
def _data_view(request: HttpRequest) -> Any:
    if cors.is_preflight(request):
        return cors.preflight_response()
    view, args, kwargs = request.resolver_match = resolve(request.path_info)
    try:
        spend_on_costly_read(request)
        response = view(request, *args, **kwargs)
        if response.streaming:
            # Once the status is sent, a failure can only break the connection. A header row needs no query.
            chunks = iter(response.streaming_content)
            response.streaming_content = chain(list(islice(chunks, 2)), chunks)
        return response.render() if hasattr(response, "render") else response
    except Exception as error:
        if refusal := errors.domain_error(error):
            return errors.early_refusal(request, refusal)
        raise


def skip_page_middleware(get_response: View) -> View:
    """Calls an API view directly, since sessions, CSRF, messages and the rest of MIDDLEWARE are for pages."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not errors.is_data(request):
            return get_response(request)
        response: Any = _data_view(request)
        response.setdefault("Content-Security-Policy", DATA_POLICY)
        if not response.streaming and response.status_code != 204:
            response["Content-Length"] = len(response.content)
        cors.allow_any_origin(request, response)
        return response

    return middleware


class PageRefusals(MiddlewareMixin):
    """Answers 429 and 503 for pages."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        try:
            spend_on_costly_read(request)
        except RateLimited as error:
            return errors.come_back_later(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return errors.come_back_later(request, error)
