"""The site's texts, as staff wrote them or by default, and their Markdown."""

from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from markdown_it import MarkdownIt

from aioq_common.languages.filters import likely_language
from aioq_site.models import SiteContent

TEXTS = ("home", "about", "terms", "privacy")
# This preset escapes HTML, and refuses script links. The content policy would block a picture from elsewhere.
_MARKDOWN = MarkdownIt("js-default").disable("image")


def stored(field: str) -> str:
    return SiteContent.objects.filter(pk=1).values_list(field, flat=True).first() or ""


def default_text(name: str) -> str:
    return render_to_string(f"site/{name}.md").strip()


def text_html(name: str) -> SafeString:
    """Staff's own words, even in another language, come before a translated default."""
    reader = get_language()
    own, translations = SiteContent.objects.filter(pk=1).values_list(name, "translations").first() or (
        "",
        dict[str, str](),
    )
    translation = translations.get(f"{name}_{reader}")
    if translation or not own:
        return _html(translation or default_text(name))
    language = likely_language(own)
    return _html(own) if language == reader else format_html('<div lang="{}">{}</div>', language, _html(own))


@lru_cache(maxsize=16)
def _html(markdown: str) -> SafeString:
    tokens = _MARKDOWN.parse(markdown)
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    # The page has its own h1, so the text's top level becomes h2.
    shift = 2 - min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) + shift, 6)}"
    for token in tokens:
        # A table's alignment, which the content policy would block.
        token.attrs.pop("style", None)
    return SafeString(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
