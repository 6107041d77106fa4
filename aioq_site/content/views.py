"""The about, terms and privacy pages, and the logo."""

from contextlib import suppress
from pathlib import Path

from django.contrib.staticfiles import finders
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import conditional_page, require_safe

from aioq_site.models import SiteContent

# An SVG that is opened by itself is a document, which could otherwise run the scripts in it.
LOGO_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


@require_safe
def text_page(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "site/text.html", {"name": name})


@require_safe
@cache_control(public=True, max_age=60)
@conditional_page
def logo(request: HttpRequest) -> HttpResponse:
    """Staff's logo, or the default one. Every page names this address, so none has to ask which there is."""
    uploaded = None
    # Error pages show the logo too.
    with suppress(Error):
        uploaded = SiteContent.objects.exclude(logo_type="").values_list("logo", "logo_type").first()
    picture, media_type = uploaded or (Path(str(finders.find("icon.svg"))).read_bytes(), "image/svg+xml")
    return HttpResponse(picture, media_type, headers={"Content-Security-Policy": LOGO_POLICY})
