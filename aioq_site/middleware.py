"""Settles, before anything else looks, who the client is and which address it reached."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from aioq_site.clients import client_address
from aioq_site.errors import DATA_PATHS

View = Callable[[HttpRequest], HttpResponse]


def edge(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        request.get_host()
        # From here on every absolute link, those in account mail too, is on the public URL.
        request.META["wsgi.url_scheme"], _, request.META["HTTP_HOST"] = settings.AIOQ_PUBLIC_URL.partition("://")
        request.META["REMOTE_ADDR"] = client_address(request.META)
        response = get_response(request)
        path = request.path
        if request.method in ("GET", "HEAD") and path.startswith(DATA_PATHS) and not path.startswith("/api/me/"):
            response["Access-Control-Allow-Origin"] = "*"
        return response

    return middleware
