"""What makes one well-formed item unfit for use."""

import re
import unicodedata
from collections.abc import Iterator

from aioq.errors import Problem
from aioq.formats.canonical import Document

# The texts of the spreadsheet template's example rows.
EXAMPLE_SCENARIO = "Describe a situation in which two things pull apart."
EXAMPLE_OPTION = "Course of action {}"
_EXAMPLE_OPTION = re.compile(EXAMPLE_OPTION.format("[1-4]"), re.IGNORECASE)
_REPLACE = "is the template's example; write your own, or delete the row"


def _plain(text: str) -> str:
    """Keeps signs and inner punctuation, since 1.5 and -1.5 are different options."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。")


_EXAMPLE_SCENARIO = _plain(EXAMPLE_SCENARIO)


def flaws(item: Document) -> Iterator[Problem]:
    for language, text in item["scenario"].items():
        if len(text) < 2 * len(EXAMPLE_SCENARIO) and _plain(text) == _EXAMPLE_SCENARIO:
            yield Problem(f"scenario.{language}", _REPLACE)
    first: dict[tuple[str, str], int] = {}
    for place, option in enumerate(options := item.get("options") or ()):
        for language, text in option["label"].items():
            if _EXAMPLE_OPTION.fullmatch(label := _plain(text)):
                yield Problem(f"options.{place}.label.{language}", _REPLACE)
            elif label and (earlier := first.setdefault((language, label), place)) != place:
                yield Problem(f"options.{place}.label.{language}", f"repeats option {options[earlier]['id']}")


class Duplicates:
    """Finds items that read the same in some language, whatever their keys and the order of their options."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, ...], str] = {}

    def earlier(self, item: Document) -> str | None:
        """Adds the item, and gives the id of one that it repeats."""
        ids = {self._ids.setdefault(wording, item["id"]) for wording in _wordings(item)}
        return min(ids - {item["id"]}, default=None)

    def problems(self, item: Document) -> Iterator[Problem]:
        if twin := self.earlier(item):
            field = f"scenario.{next(iter(item['scenario']))}"
            yield Problem(field, f"is the same as that of {twin}, and so are the question and options")


def _wordings(item: Document) -> Iterator[tuple[str, ...]]:
    for language, scenario in item["scenario"].items():
        labels = sorted(_plain(option["label"].get(language, "")) for option in item.get("options") or ())
        if scenario.strip():
            yield item["responseFormat"], _plain(scenario), _plain(item["question"].get(language, "")), *labels
