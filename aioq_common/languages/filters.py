"""Filters that every template has, for text whose language may not be the page's."""

import re
from collections.abc import Mapping

from django import template
from django.conf import settings
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from aioq_common.languages.catalogs import translated

register = template.Library()
register.filter(translated)

_HANGUL_WORD, _LATIN_WORD = re.compile("[가-힣]+"), re.compile("[A-Za-z]{2,}")


def likely_language(text: str) -> str:
    """For a text that came with no language."""
    korean = not text.isascii() and len(_HANGUL_WORD.findall(text)) >= max(len(_LATIN_WORD.findall(text)) / 2, 1)
    return "ko" if korean else settings.LANGUAGE_CODE


def best_version(text: object) -> tuple[str, str]:
    """The language and the words to show, of a plain text or of one that is given by language."""
    reader = get_language() or settings.LANGUAGE_CODE
    if isinstance(text, Mapping):
        language = next(filter(text.get, (reader, settings.LANGUAGE_CODE, *text)), reader)
        return language, text.get(language, "")
    words = translated(text)
    return likely_language(words) if words == text else reader, words


def with_language(language: str, html: str) -> SafeString:
    if language == get_language() or not html:
        return conditional_escape(html)
    return format_html('<span lang="{}">{}</span>', language, html)


@register.filter
def localized(text: object) -> SafeString:
    """In the reader's language where there is a version in it, and otherwise marked with its own."""
    return with_language(*best_version(text))


@register.filter
def localized_title(text: object) -> str:
    """As `localized`, where there can be no markup."""
    return best_version(text)[1]
