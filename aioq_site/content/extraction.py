"""Finding every message that a catalog must translate. It needs Babel, which only developers install."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import polib
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation import templatize

from aioq.formats import records
from aioq.formats.bank_files import PACK_STATUSES
from aioq.scoring import bands, vocabulary
from aioq_site.content.library_messages import LIBRARY_MESSAGES
from evaluation.api.descriptions import LIMITS
from evaluation.attempts import report_builder
from evaluation.studies import submission
from itembank.models.packs import DEFAULT_SCOPE
from operators.models import Credential
from registry.views.display import KINDS

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("aioq", "aioq_common", "aioq_site", "evaluation", "itembank", "operators", "registry")
_KEYWORDS = DEFAULT_KEYWORDS | dict.fromkeys(("gettext_lazy", "gettext_noop", "Phrase"))


def page_templates() -> list[Path]:
    folder = ROOT / "templates"
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".html", ".txt", ".md"))
    return [path for path in files if not path.is_relative_to(folder / "admin")]


def extracted_catalog() -> polib.POFile:
    entries: dict[tuple[str | None, str], polib.POEntry] = {}
    for place, context, message in (*_marked_messages(), *_data_messages()):
        singular, plural = (message, "") if isinstance(message, str) else message[:2]
        entry = entries.setdefault((context, singular), polib.POEntry(msgctxt=context, msgid=singular))
        if plural:
            entry.msgid_plural, entry.msgstr_plural = plural, {0: ""}
        # Without line numbers, which would change at every edit.
        entry.occurrences = sorted({*entry.occurrences, (place, "")})
    catalog = polib.POFile()
    catalog.extend(entries.values())
    return catalog


def _marked_messages() -> Iterator[tuple[str, str | None, str | tuple[str, ...]]]:
    # Django turns a template into calls of gettext among filler, whose indentation is not Python's.
    sources = {path: re.sub(r"(?m)^\s+", "", templatize(path.read_text("utf-8"))) for path in page_templates()}
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        if re.search("gettext|Phrase", source := path.read_text("utf-8")):
            sources[path] = source
    for path, source in sources.items():
        for _, message, _, context in extract("python", BytesIO(source.encode()), _KEYWORDS):
            yield path.relative_to(ROOT).as_posix(), context, message


def _data_messages() -> Iterator[tuple[str, None, str]]:
    """English that is signed, stored or served by the API, and that a page looks up as it shows it."""
    starter = json.loads((ROOT / "itembank/starter/eu-ai-act.pack.json").read_bytes())
    groups = {
        "accounts": list(map(str, Credential.Kind.labels)),
        "records": [*KINDS.values(), *records.STATUSES, *PACK_STATUSES, "public", "private"],
        "notices": [report_builder.NOTICE, submission.NOTICE, bands.GATE_NOTE, bands.DEFAULT_MARGIN["source"], *LIMITS],
        "vocabulary": [*vocabulary.NAMES.values(), *vocabulary.MEANINGS.values(), vocabulary.ATTRIBUTION],
        "packs": [DEFAULT_SCOPE, starter["measurementScope"], starter["attribution"], *starter["notes"]],
        "provisions": [provision["summary"] for provision in starter["vesMapping"]],
        "libraries": LIBRARY_MESSAGES,
    }
    return ((place, None, message) for place, messages in groups.items() for message in messages)
