"""Django's translations, read straight from the .po files, so that no compiled file can be stale or missing."""

from functools import cache, lru_cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from django.conf import settings
from django.utils import translation
from django.utils.translation import trans_real

from aioq.phrases import Phrase


def catalog_path(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.po")


def translated_languages() -> dict[str, str]:
    return {code: name for code, name in settings.LANGUAGES if code != settings.LANGUAGE_CODE}


@cache
def _load(language: str) -> None:
    if language in translated_languages():
        import polib

        compiled = polib.pofile(str(catalog_path(language))).to_binary()
        trans_real.translation(language).merge(GNUTranslations(BytesIO(compiled)))


def in_language(language: str) -> translation.override:
    """Use this, and never `activate`: a thread that kept a language would answer the API in it."""
    language = language if language in translated_languages() else settings.LANGUAGE_CODE
    _load(language)
    return translation.override(language)


def translated(text: object) -> str:
    """A phrase, or English text that was stored or signed, in the reader's language if the catalog has it."""
    if not isinstance(text, Phrase):
        return _looked_up(str(text), translation.get_language())
    template = translation.gettext(text.template)
    return template % {name: _value(value) for name, value in text.values.items()} if text.values else template


@lru_cache(maxsize=512)
def _looked_up(text: str, language: str) -> str:
    """Kept, since every row of a list asks for its status, and Django searches each app's catalog in turn."""
    return translation.gettext(text)


def _value(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(str(_value(each)) for each in value)
    return translated(value) if isinstance(value, Phrase) else value
