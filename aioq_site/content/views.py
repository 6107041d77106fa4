"""The about, terms and privacy pages, and the logo."""

from contextlib import suppress
from pathlib import Path

from django.contrib.staticfiles import finders
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import get_conditional_response, set_response_etag
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from aioq_site.models import SiteContent

# An SVG that is opened by itself is a document, which could otherwise run the scripts in it.
LOGO_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


@require_safe
def text_page(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "site/text.html", {"name": name})


@require_safe
@cache_control(public=True, max_age=60)
def logo(request: HttpRequest) -> HttpResponse:
    """Staff's logo, or the default one. Every page names this address, so none has to ask which there is."""
    uploaded = None
    # Error pages show the logo too.
    with suppress(Error):
        uploaded = SiteContent.objects.exclude(logo_type="").values_list("logo", "logo_type").first()
    picture, media_type = uploaded or (Path(str(finders.find("icon.svg"))).read_bytes(), "image/svg+xml")
    whole = HttpResponse(picture, media_type)
    set_response_etag(whole)
    response = get_conditional_response(request, whole["ETag"], response=whole) or whole
    # On a 304 too, or the pages' policy would replace the one that the browser holds.
    response["Content-Security-Policy"] = LOGO_POLICY
    return response
