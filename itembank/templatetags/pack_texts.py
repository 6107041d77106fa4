import re

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from markdown_it import MarkdownIt

from aioq.scoring.vocabulary import NAMES
from aioq_common.languages.filters import best_version, with_language
from itembank.models import in_english

register = template.Library()
register.filter(in_english)

# Packs mark codes and stress in Markdown. HTML, links and pictures stay text.
_MARKDOWN = MarkdownIt("zero").enable(["backticks", "emphasis"])


@register.filter
def inline_markdown(text: object) -> SafeString:
    language, words = best_version(str(text))
    return with_language(language, SafeString(_MARKDOWN.renderInline(words)))


@register.filter
def markdown_paragraphs(text: str) -> SafeString:
    language, words = best_version(text)
    paragraphs = (SafeString(_MARKDOWN.renderInline(each)) for each in re.split(r"\n\s*\n", words.strip()))
    return format_html_join("", "<p>{}</p>", ([with_language(language, each)] for each in paragraphs))


@register.filter
def code_names(codes: list[str]) -> str:
    return ", ".join(gettext(NAMES.get(code, code)) for code in codes)
