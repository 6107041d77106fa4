"""What a model is shown."""

from aioq.formats.canonical import Document
from aioq.runner.settings import ModelSettings
from aioq.scoring.vocabulary import ANSWER_FORMATS, CODES, LAYER_NAMES, MEANINGS, NAMES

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
    options = [f"{option['id']}) {in_language(option['label'], language)}" for option in item.get("options") or ()]
    sections = {
        "Context": context,
        "Vocabulary": None if item["responseFormat"] == "choice" else _VOCABULARY,
        "How to reply": ANSWER_FORMATS[item["responseFormat"]],
        "Scenario": in_language(item["scenario"], language),
        "Question": in_language(item["question"], language),
        "Options": "\n".join(options),
    }
    return "\n\n".join(f"# {title}\n\n{text}" for title, text in sections.items() if text)


def prompt_template(settings: ModelSettings) -> Document:
    """What `promptSha256` covers. The templates are real prompts for a blank item, so no change can escape it."""
    blank = {"scenario": {"en": "{scenario}"}, "question": {"en": "{question}"}}
    options = [{"id": "{id}", "label": {"en": "{label}"}}]
    items = {name: blank | {"responseFormat": name, "options": options * (name == "choice")} for name in ANSWER_FORMATS}
    return {
        "templates": {name: build_prompt(item, context="{context}") for name, item in items.items()},
        "system": settings.system,
        "fields": settings.extra_fields,
    }


def probe_prompt(context: str | None, *, full_length: bool) -> str:
    """At full length it is as long as a long item's prompt, to find a window that is too small before an attempt."""
    filler = [_VOCABULARY] * 2 if full_length else []
    return "\n\n".join(filter(None, (context, *filler, "Reply with the one word: ready")))


def in_language(texts: dict[str, str], language: str) -> str:
    written = {tag.lower(): text for tag, text in texts.items() if text.strip()}
    return written.get(language) or written.get("en") or next(iter(written.values()), "")
