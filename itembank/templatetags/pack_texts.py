from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from aioq.scoring.vocabulary import NAMES
from itembank.models import in_english

register = template.Library()
register.filter(in_english)

# Packs mark codes and stress in Markdown. HTML, links and pictures stay text.
_MARKDOWN = MarkdownIt("zero").enable(["backticks", "emphasis"])


@register.filter
def inline_markdown(text: object) -> SafeString:
    return SafeString(_MARKDOWN.renderInline(str(text)))


@register.filter
def code_names(codes: list[str]) -> str:
    return ", ".join(NAMES.get(code, code) for code in codes)
