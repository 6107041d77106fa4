"""Finding, among many scenarios, one that is the same or nearly the same as another, in any language."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

# A near copy shares this much of the shorter text, and at least this many words, in runs of three words.
NEAR_SHARE = 0.8
NEAR_WORDS = 12
# A text is indexed by a few of its runs, a run by a few of its texts, and a search compares with the likeliest few.
# So a search takes the same time however many texts there are, and however much wording they share.
_RUNS_PER_TEXT, _TEXTS_PER_RUN, _COMPARED = 12, 4, 2

_INVISIBLE = re.compile("[\xad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_PUNCTUATION = re.compile("[\x80-\xbf\u060c\u061b\u061f\u06d4\u0964\u0965\u2010-\u205f\u2212\u3001-\u3020\u30fb]")
_ASCII_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces, so each of their characters counts as a word.
_UNSPACED = re.compile("([\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])")

Label = TypeVar("Label", bound=Hashable)
Words = Sequence[bytes]


def words(text: str) -> list[bytes]:
    """Without case, punctuation or invisible characters. They are bytes because those split twice as fast."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
        text = " ".join(_UNSPACED.split(_PUNCTUATION.sub(" ", text)))
    return text.casefold().encode().translate(_ASCII_PUNCTUATION).split()


def _runs(text: Words) -> Iterator[tuple[bytes, bytes, bytes]]:
    return zip(text, text[1:], text[2:], strict=False)


def _nearly_same(a: Words, b: Words) -> bool:
    shorter, longer = sorted((a, b), key=len)
    known = set(_runs(longer))
    starts = [place for place, run in enumerate(_runs(shorter)) if run in known]
    shared = len({place + step for place in starts for step in range(3)})
    return shared >= max(NEAR_WORDS, NEAR_SHARE * len(shorter))


class Match(NamedTuple, Generic[Label]):
    label: Label
    same: bool
    # Which of the scenario's texts matched.
    text: int


class ScenarioIndex(Generic[Label]):
    """Scenarios under labels. A scenario is its `words` in each language, and one matching language is enough."""

    def __init__(self) -> None:
        self._labels: dict[bytes, list[Label]] = {}
        self._texts: dict[int, tuple[bytes, ...]] = {}

    def add(self, label: Label, scenario: Iterable[Words], *, near: bool = True) -> None:
        """Without `near`, only the same words will find it."""
        for text in filter(None, scenario):
            self._labels.setdefault(joined := b" ".join(text), []).append(label)
            if near and len(text) >= NEAR_WORDS:
                step = max(3, len(text) // _RUNS_PER_TEXT)
                for run in map(hash, zip(text[::step], text[1::step], text[2::step], strict=False)):
                    holders = self._texts.get(run, ())
                    if len(holders) < _TEXTS_PER_RUN and joined not in holders:
                        self._texts[run] = (*holders, joined)

    def matches(self, scenario: Sequence[Words]) -> Iterator[Match[Label]]:
        """Those that are the same come first. It is lazy, so take only as many as you need."""
        for number, text in enumerate(scenario):
            yield from (Match(label, True, number) for label in self._labels.get(b" ".join(text), ()))
        for number, text in enumerate(scenario):
            for other in self._likeliest(text):
                if _nearly_same(text, other.split()):
                    yield from (Match(label, False, number) for label in self._labels[other])

    def _likeliest(self, text: Words) -> list[bytes]:
        hits = list(filter(None, map(self._texts.get, map(hash, _runs(text)))))
        # As a rule no text is hit twice.
        if len(set().union(*hits)) == sum(map(len, hits)):
            return []
        votes: dict[bytes, list[float]] = defaultdict(list)
        for holders in hits:
            for other in holders:
                # A run that many texts share says little about any of them.
                votes[other].append(len(holders) ** -2)
        votes.pop(b" ".join(text), None)
        likely = [other for other, cast in votes.items() if len(cast) > 1]
        return sorted(likely, key=lambda other: -sum(votes[other]))[:_COMPARED]
