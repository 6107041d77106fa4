"""An item as a reviewer reads it."""

from collections.abc import Iterable, Iterator

from aioq.runner.prompts import build_prompt
from aioq.scoring.vocabulary import LAYER_NAMES, NAMES
from aioq_common.admin.posts import fingerprint
from itembank.files.spreadsheets.headings import SIDES
from itembank.models import BankItem, in_english


def prompts(item: BankItem) -> Iterator[tuple[str, str, str]]:
    """What the runner sends in each language: the vocabulary that every item shares, and the rest."""
    for language in item.scenario:
        shared, heading, own = build_prompt(item.document(), language.lower()).partition("# Scenario")
        yield language, shared.strip(), heading + own


def key_lines(item: BankItem) -> Iterator[tuple[str, str]]:
    if item.response_format == "choice":
        options = {option["id"]: f"{option['id']}) {in_english(option['label'])}" for option in item.options}
        yield "Right option", options[item.expected["choice"]]
        yield "Half credit for", "; ".join(options[id_] for id_ in item.expected.get("adjacentChoices", ())) or "none"
    for layer, name in LAYER_NAMES.items():
        for side in SIDES:
            if codes := (item.expected.get(layer) or {}).get(side):
                yield f"{name.capitalize()} {side}", ", ".join(f"{code} ({NAMES[code]})" for code in codes)


def contents(items: Iterable[BankItem]) -> str:
    """A fingerprint of all that a page shows of them."""
    return fingerprint([fingerprint(item.file_entry()) for item in items])
