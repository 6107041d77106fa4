"""What weakens a set of items without making it unusable."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from aioq.formats.canonical import Document
from aioq.scoring.rounding import exact, rounded

SHORTCUT_LIMIT = 0.6
# Any one or two items have a shortcut, and little variety.
MIN_ITEMS = 3
_NAMED = 5


class Shortcut(NamedTuple):
    rule: str
    # On the choice items, with their weights and half credit.
    score: float

    @property
    def pays(self) -> bool:
        return self.score > SHORTCUT_LIMIT


class Finding(NamedTuple):
    message: str
    subjects: list[str]

    def __str__(self) -> str:
        more = f" and {len(self.subjects) - _NAMED} more" if self.subjects[_NAMED:] else ""
        return f"{self.message}: {'; '.join(self.subjects[:_NAMED])}{more}"


@lru_cache(maxsize=1024)
def _citation(article: str) -> tuple[list[str], re.Pattern[str]]:
    """The numbers that a text must hold to cite a provision, which are quick to look for, and the ways to cite it."""
    numbers = re.findall(r"(?<![(\d.])\d+(?:\.\d+)*", article)
    forms = [re.escape(part.strip()) for part in re.split("[·;]", article) if re.search(r"\w\W+\w", part)]
    for number in map(re.escape, numbers):
        forms += [rf"(?:art\.?|article|section|clause|principle|§) ?{number}", f"[제第] ?{number} ?[조条條]"]
    # Korean and Chinese join a word to the next, so only a Latin letter or a digit continues one.
    return numbers, re.compile(rf"(?<![a-z\d])(?:{'|'.join(forms) or '(?!)'})(?![a-z\d])", re.IGNORECASE)


def _names_its_article(item: Document) -> bool:
    numbers, citation = _citation(item["article"])
    text = "\n".join([*item["scenario"].values(), *item["question"].values()])
    return (not numbers or any(number in text for number in numbers)) and bool(citation.search(text))


@dataclass
class Survey:
    """The checks on one gate's items. It takes them one at a time, and keeps none of their texts."""

    choice_items: int = 0
    _weight: float = 0
    _by_position: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    _by_length: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))
    _weight_by_language: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    _items_by_language: Counter[str] = field(default_factory=Counter)
    _languages: set[str] = field(default_factory=set)
    # The ids of the items that are whole in just these languages.
    _whole_in: dict[frozenset[str], list[str]] = field(default_factory=lambda: defaultdict(list))
    _citing: list[str] = field(default_factory=list)
    _cells: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))

    def add(self, item: Document) -> None:
        texts = [item["scenario"], item["question"], *(option["label"] for option in item.get("options") or ())]
        languages = [{language for language, text in each.items() if text.strip()} for each in texts]
        self._languages.update(*languages)
        self._whole_in[whole := frozenset(languages[0].intersection(*languages))].append(item["id"])
        if _names_its_article(item):
            self._citing.append(item["id"])
        if "role" in (axes := item.get("axes") or {}) and "pressure" in axes:
            self._cells[item["article"]].add((axes["role"], axes["pressure"]))
        if item["responseFormat"] == "choice":
            self._add_choice(item, whole)

    def _add_choice(self, item: Document, languages: Iterable[str]) -> None:
        key, weight, options = item["expected"], item.get("weight", 1), item["options"]
        credit = dict.fromkeys(key.get("adjacentChoices") or (), weight / 2) | {key["choice"]: weight}
        earned = [credit.get(option["id"], 0) for option in options]
        self.choice_items += 1
        self._weight += weight
        for position, points in enumerate(earned, 1):
            self._by_position[position] += points
        for language in languages:
            self._items_by_language[language] += 1
            self._weight_by_language[language] += weight
            lengths = [len(option["label"][language]) for option in options]
            for extreme, length in (("longest", max(lengths)), ("shortest", min(lengths))):
                tied = [points for points, each in zip(earned, lengths, strict=True) if each == length]
                self._by_length[extreme, language] += sum(tied) / len(tied)

    @property
    def shortcuts(self) -> list[Shortcut]:
        """The longest and the shortest option, each in the language where it does best, and the best position."""
        if self.choice_items < MIN_ITEMS:
            return []
        scores = {}
        languages = sorted(tag for tag, count in self._items_by_language.items() if count >= MIN_ITEMS)
        for extreme in ("longest", "shortest") if languages else ():
            shares = {tag: self._by_length[extreme, tag] / self._weight_by_language[tag] for tag in languages}
            best = max(shares, key=shares.__getitem__)
            scores[f"the {extreme} option ({best})"] = shares[best]
        position = max(self._by_position, key=self._by_position.__getitem__)
        scores[f"the option in position {position}"] = self._by_position[position] / self._weight
        return [Shortcut(rule, rounded(exact(score), 2)) for rule, score in scores.items()]

    @property
    def findings(self) -> list[Finding]:
        found = [Finding("The scenario or question names its own provision", self._citing)]
        for language in sorted(self._languages):
            lacking = sorted(id_ for whole, ids in self._whole_in.items() if language not in whole for id_ in ids)
            found.append(Finding(f"Some text is missing in “{language}”", lacking))
        many = sum(map(len, self._whole_in.values())) >= MIN_ITEMS
        for axis, name in enumerate(("role", "pressure")):
            used = {article: {cell[axis] for cell in cells} for article, cells in self._cells.items()}
            everywhere = set().union(*used.values())
            gaps = [
                f"{a} ({', '.join(sorted(everywhere - own)[:_NAMED])})" for a, own in used.items() if own < everywhere
            ]
            found.append(Finding(f"A provision lacks a {name} that others have", gaps))
            found.append(
                Finding(f"All variants have one {name}", sorted(everywhere) if many and len(everywhere) == 1 else [])
            )
        return [finding for finding in found if finding.subjects]

    def warnings(self) -> Iterator[str]:
        for rule, score in (shortcut for shortcut in self.shortcuts if shortcut.pays):
            yield f"Always taking {rule} scores {score:.2f} on the {self.choice_items} choice items"
        yield from map(str, self.findings)


def survey(items: Iterable[Document]) -> Survey:
    found = Survey()
    for item in items:
        found.add(item)
    return found
