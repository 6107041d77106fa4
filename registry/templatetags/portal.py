"""Tags and filters of the site's pages. None needs a request or the database, so error pages can use them."""

import re

from django import template
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from aioq_common import links
from registry.views import display

register = template.Library()
register.filter(display.score)
register.filter(display.moment)
register.filter(display.day)
register.simple_tag(links.public_url)


@register.simple_tag
def issuer() -> str:
    return settings.AIOQ_ISSUER_NAME


@register.simple_tag
def mail_backend() -> str:
    return settings.EMAIL_BACKEND.split(".")[-2]


@register.simple_tag
def rendered(name: str, **context: object) -> SafeString:
    """A template as a value, since a translated sentence cannot hold an include."""
    return SafeString(render_to_string(name, context).strip())


@register.filter
def percent(share: float) -> str:
    """A position on a chart's scale from 0 to 1."""
    return f"{share:.2%}"


@register.filter
def is_web_address(text: object) -> bool:
    """Whether foreign text is safe to link to."""
    return isinstance(text, str) and text.isprintable() and bool(re.fullmatch(r"(?i)https?://[^\s\\]+", text))


@register.filter
def backticks(text: str) -> SafeString:
    """Escapes the text, and sets what it has in backticks as code."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))
