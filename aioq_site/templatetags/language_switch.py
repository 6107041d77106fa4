from django import template
from django.conf import settings
from django.utils.html import format_html_join
from django.utils.translation import get_language

from aioq_site.http.language import SWITCH

register = template.Library()


@register.simple_tag(takes_context=True)
def language_switch(context: template.Context) -> str:
    """A link to this page in each other language. An error page may have no request."""
    request, current = context.get("request"), get_language()
    # Not request.GET, which raises again on the page that refuses too many parameters.
    asked = request and request.META.get("QUERY_STRING")
    query = f"{asked}&" if asked else ""
    links = ((f"?{query}{SWITCH}={code}", code, name) for code, name in settings.LANGUAGES if code != current)
    return format_html_join(
        " ", '<a class="language" href="{0}" lang="{1}" hreflang="{1}" rel="nofollow">{2}</a>', links
    )
