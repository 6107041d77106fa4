"""Each catalog translates every message of the source, and the templates hold no other words."""

import re
from collections import Counter

import polib
import pytest

from aioq_common.languages.catalogs import catalog_path, translated_languages
from aioq_site.content.extraction import extracted_catalog, page_templates

PLACEHOLDER = re.compile(r"%\(\w+\)s|%%|%|\{\w+\}")
MARKUP = re.compile(r"<code.*?</code>|<[^>]+>|\]\([^)]+\)|\*\*")
NOT_PROSE = re.compile(
    r"{% blocktranslate.*?endblocktranslate %}|{%.*?%}|{{.*?}}|{#.*?#}|<pre>.*?</pre>|<code.*?</code>|&\w+;", re.DOTALL
)
NAMES = re.compile(r"JSON Lines|JSON|CSV|OpenAPI|API|SHA-256|UTC|Firebase|AIO-S0")


@pytest.fixture(scope="module")
def messages():
    return {(entry.msgctxt, entry.msgid, entry.msgid_plural) for entry in extracted_catalog()}


@pytest.fixture(scope="module", params=translated_languages())
def catalog(request):
    return polib.pofile(str(catalog_path(request.param)))


def test_it_has_the_messages_of_the_source_and_no_others(catalog, messages):
    held = {(entry.msgctxt, entry.msgid, entry.msgid_plural) for entry in catalog if not entry.obsolete}
    assert held == messages, "Run `make catalogs`."


def test_none_is_untranslated_fuzzy_or_obsolete(catalog):
    assert [entry.msgid for entry in catalog if not entry.translated() or entry.msgstr == entry.msgid] == []


def test_a_translation_keeps_its_values_links_and_code(catalog):
    def parts(text):
        text = text.replace(f"/{catalog.metadata['Language']}/certification", "/en/certification")
        # A straight quote would end the attribute that holds the text.
        return set(PLACEHOLDER.findall(text)), Counter(MARKUP.findall(text)), '"' in MARKUP.sub("", text)

    for entry in catalog:
        for text in entry.msgstr_plural.values() or [entry.msgstr]:
            assert parts(text) == parts(entry.msgid_plural or entry.msgid), entry.msgid
            assert "/en/certification" not in text


def test_no_template_has_words_that_are_not_marked():
    unmarked = {}
    for path in page_templates():
        source = path.read_text()
        rest = NOT_PROSE.sub("", source)
        texts = [
            re.sub(r"<[^>]*>", " ", rest),
            *re.findall(r'(?:label|placeholder|title|alt)="([^"]*)"', rest),
            *re.findall(r'\|(?:default|default_if_none|yesno):"(?!pip )([^"]*)"', source),
        ]
        if found := re.findall("[A-Za-z]{2,}", NAMES.sub("", " ".join(texts))):
            unmarked[path.name] = found
    assert unmarked == {}
