"""Which language a page is in. The API never comes this way, and the admin, MCP and the feed stay English."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.cache import patch_vary_headers
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes
from django.utils.translation import get_language_from_request

from aioq_common.languages.catalogs import in_language
from operators.accounts.language import remember_language

SWITCH = "lang"
GUIDES = {f"/{code}/certification": code for code, _ in settings.LANGUAGES}
_ALWAYS_ENGLISH = ("/admin/", "/mcp", "/registry/feed.atom", "/logo")


def page_language(request: HttpRequest) -> str:
    """The guide's address, or else the switch's cookie, or else the browser's preference."""
    if request.path.startswith(_ALWAYS_ENGLISH):
        return settings.LANGUAGE_CODE
    return GUIDES.get(request.path) or get_language_from_request(request)


def choose_language(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Django's LocaleMiddleware would leave its language on the thread, for the next call of the API."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(_ALWAYS_ENGLISH):
            return get_response(request)
        if request.method == "GET" and (chosen := request.GET.get(SWITCH, "")) in GUIDES.values():
            return _switch(request, chosen)
        with in_language(language := page_language(request)):
            response = get_response(request)
        response["Content-Language"] = language
        has_chosen = settings.LANGUAGE_COOKIE_NAME in request.COOKIES
        patch_vary_headers(response, ["Accept-Language", "Cookie"] if has_chosen else ["Accept-Language"])
        return response

    return middleware


def _switch(request: HttpRequest, language: str) -> HttpResponse:
    query = request.GET.copy()
    del query[SWITCH]
    path = f"/{language}/certification" if request.path in GUIDES else escape_uri_path(request.path)
    response = HttpResponseRedirect(escape_leading_slashes(path) + (f"?{query.urlencode()}" if query else ""))
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        language,
        max_age=settings.LANGUAGE_COOKIE_AGE,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    remember_language(request.user, language)
    return response
