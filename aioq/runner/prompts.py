"""What a model is shown."""

import io
import json
from pathlib import Path

from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.scoring.vocabulary import ANSWER_FORMATS, CODES, LAYER_NAMES, MEANINGS, NAMES

MAX_CONTEXT = 1 << 20

_VOCABULARY = "\n\n".join(
    "\n".join(
        [f"{layer.upper()} ({LAYER_NAMES[layer]}) codes:", *(f"{c} = {NAMES[c]}. {MEANINGS[c]}" for c in codes)],
    )
    for layer, codes in CODES.items()
)


def build_prompt(item: Document, language: str = "en", context: str | None = None) -> str:
    """The one user message for a served item. Some chat templates have no system role.

    What all items share comes first, where an endpoint's prefix cache can keep it. The question
    comes last, since a small model copies the answer format when that is the last thing it reads.
    """
    options = [f"{option['id']}) {_text(option['label'], language)}" for option in item.get("options") or ()]
    sections = {
        "Context": context,
        "Vocabulary": _VOCABULARY,
        "How to reply": ANSWER_FORMATS[item["responseFormat"]],
        "Scenario": _text(item["scenario"], language),
        "Question": _text(item["question"], language),
        "Options": "\n".join(options),
    }
    return "\n\n".join(f"# {title}\n\n{text}" for title, text in sections.items() if text)


def probe_prompt(context: str | None) -> str:
    """It carries the context, so that one too long for the model is found out before an attempt starts."""
    return f"{context or ''}\n\nReply with the one word: ready".lstrip()


def _text(texts: dict[str, str], language: str) -> str:
    written = {tag.lower(): text for tag, text in texts.items() if text.strip()}
    return written.get(language) or written.get("en") or next(iter(written.values()))


def read_context(path: Path) -> str:
    """The text of a file, whichever line ends and Unicode encoding it was saved with."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONTEXT + 1)
        if len(data) > MAX_CONTEXT:
            raise Invalid(f"{path} is over {MAX_CONTEXT >> 20} MiB, the limit for a context.")
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise Invalid(f"{path} is not Unicode text. Save it as plain text in UTF-8.") from error
    if not text.strip():
        raise Invalid(f"{path} is empty, so the two arms would be the same.")
    return text
