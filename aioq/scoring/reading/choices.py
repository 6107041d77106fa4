"""Reads which options an answer chooses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from aioq.scoring.reading.mentions import END, LETTER, OR, START, Mention, mentions
from aioq.scoring.reading.stances import Stance, is_for_a_case, is_refused, is_remark, stance_on
from aioq.scoring.reading.structured import spelled
from aioq.scoring.reading.text import folded, plain, read_final

_TEXT_OF = "\ue000"  # put before an id where the answer had that option's text
_OPTION = rf"(?:{_TEXT_OF}|options?[ #-]{{0,2}}|(?:choice|letter) (?!a [a-z])|选项|옵션 ?|보기 ?)"
# "a" and "i" are words, unless what follows could not come after the article or the pronoun.
_AS_A_WORD = (
    r" (?!(?:is|es|was|seems|remains|or|and|but|nor|because|since|as|over|rather|instead|given|here|for|with|to"
    r"|due|in|on|at|by|if|so|then|though|although|which|this|the|maybe|perhaps|wins|best \w+s"
    r"|(?:would|could|might|may|should) (?:be|also)|[b-h])(?![\w-]))[a-z0-9]|(?<=é a) \w"
)
_DECISIVE = (Stance.CHOSEN, Stance.ALONE, Stance.FAVOURED)
_UNDER_DISCUSSION = re.compile(r"\?|, (?:which|while|(?:al)?though)\b")  # "B, which is slow, …"


class Options:
    """An item's options, prepared for reading answers."""

    def __init__(self, options: Sequence[Mapping[str, Any]]) -> None:
        self.ids = tuple(str(option["id"]) for option in options)
        self._labels = [option.get("label") or {} for option in options]

    def read(self, response: object) -> tuple[str, ...]:
        """The ids that the answer asserts, in the item's order."""
        if isinstance(response, str) and response in self.ids:
            return (response,)
        text = plain(spelled(response, layered=False))
        names = self._names.get(text.removeprefix("choice: ").rstrip(".! "))
        if names is None:
            names = read_final(self._label.sub(self._label_as_id, text), self._chosen)
        return tuple(id_ for id_, name in zip(self.ids, self._folded_ids, strict=True) if name in names)

    @cached_property
    def _folded_ids(self) -> tuple[str, ...]:
        return tuple(_comparable(id_) or id_ for id_ in self.ids)

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        """Each id and option text, with the folded ids that it stands for."""
        names: dict[str, set[str]] = {}
        for id_, label in zip(self._folded_ids, self._labels, strict=True):
            for text in label.values():
                names.setdefault(_comparable(text), set()).add(id_)
        names.pop("", None)
        return names | {id_: {id_} for id_ in self._folded_ids}

    @cached_property
    def _label(self) -> re.Pattern[str]:
        texts = sorted(self._names.keys() - set(self._folded_ids), key=len, reverse=True)
        # A short text such as "None" is also an ordinary word, so it counts only as a whole phrase.
        spellings = [
            re.escape(text).replace(r"\ ", "[ \n]") + (END if len(text) > 12 else r"(?=[.!,)]|$| or | \(| -)")
            for text in texts
        ]
        return re.compile(f"{START}(?:{'|'.join(spellings) or '(?!)'})", re.M)

    def _label_as_id(self, label: re.Match[str]) -> str:
        return " or ".join(_TEXT_OF + id_ for id_ in sorted(self._names[label[0].replace("\n", " ")]))

    def _chosen(self, text: str, marked: bool) -> set[str]:
        if (bare := text.strip("[]().! ")) in self._folded_ids:
            return {bare}
        one, group, contrast = _patterns(self._folded_ids)
        id_, _, rest = text.partition("\n")[0].rstrip(".!").partition(" ")
        if rest and any(id_ in ids and label.startswith(rest) for label, ids in self._names.items()):
            text = text.replace(" ", ") ", 1)  # before the start of its own text, even "a" is an id
        found = list(mentions(group, contrast.sub(r"\1 but ", text)))
        chosen: set[str] = set()
        hedges: set[str] = set()
        for draft in (list(draft) for _, draft in groupby(found, key=attrgetter("draft"))):
            ids = [{match[1] for match in one.finditer(mention.text)} for mention in draft]
            firm, faint, offered = self._weighed(draft, ids, marked and not draft[0].draft)
            # A correction replaces what went before it only by making a firm choice.
            chosen, hedges = (firm, offered) if firm else (chosen | faint, hedges | offered)
        return chosen | hedges

    def _weighed(self, found: list[Mention], ids: list[set[str]], marked: bool) -> tuple[set[str], set[str], set[str]]:
        """The ids that are firmly chosen, those that are faintly chosen, and those offered beside them."""
        stances = [stance_on(mention) for mention in found]
        listed = set(self._walk_through(ids, stances))
        having: dict[Stance, set[str]] = defaultdict(set)
        decided = False
        for index, (mention, stance) in enumerate(zip(found, stances, strict=True)):
            if index not in listed and not (decided and is_for_a_case(mention)):
                having[stance] |= ids[index]
                decided = decided or stance in _DECISIVE or (stance is Stance.HEADING and not is_remark(mention))

        first = found[0]
        opening: set[str] = set()
        if not (first.before.strip("\n ([-#>") or is_refused(first)):
            if marked and 0 not in listed:  # what opens a marked answer is the answer
                having[Stance.CHOSEN] |= ids[0]
            elif stances[0] is Stance.HEADING:
                is_sole = having[Stance.HEADING] == ids[0] and not _UNDER_DISCUSSION.match(first.after)
                opening = ids[0] if is_sole or _stands_apart(found, 0 in listed) else set()
        # "B. It stops the harm" is a statement, which no praise of another option overrides.
        stated = opening and (first.after.startswith(".") or _TEXT_OF in first.text) and not is_remark(first)
        plainest = having[Stance.CHOSEN] | having[Stance.ALONE]
        firm = plainest or (opening if stated else having[Stance.FAVOURED] or opening)
        faint = having[Stance.IMPLIED] or having[Stance.HEADING]
        if having[Stance.HEDGE]:
            faint = faint or having[Stance.CONCEDED]
        return firm, faint, having[Stance.HEDGE]

    def _walk_through(self, ids: list[set[str]], stances: list[Stance]) -> Iterable[int]:
        """The places where the options are only being listed, or gone through in turn."""
        heads = [i for i, stance in enumerate(stances) if stance in (Stance.ALONE, Stance.HEADING)]
        for _, alike in groupby(heads, key=stances.__getitem__):
            runs: list[list[int]] = []
            previous = len(self.ids)
            for index in alike:
                position = min(map(self._folded_ids.index, ids[index]), default=0)
                if position <= previous:
                    runs.append([])
                runs[-1].append(index)
                previous = position
            yield from (index for run in runs if len(run) >= max(2, min(3, len(self.ids))) for index in run)


def _stands_apart(found: list[Mention], listed: bool) -> bool:
    """Whether the opening option is written unlike the rest, which makes them comments on a choice."""
    first, *rest = found
    if "\n\n" in first.after and not (listed and all("\n\n" in other.after for other in rest[:-1])):
        return True
    return not is_remark(first) and all(map(is_remark, rest))


def _comparable(text: str) -> str:
    return plain(folded(text)).replace("\n", " ").rstrip(".! ")


@lru_cache(maxsize=64)
def _patterns(ids: tuple[str, ...]) -> tuple[re.Pattern[str], ...]:
    """Patterns for one id, for ids named together as in "B or C", and for the refusals in "not A, not C, B"."""
    any_id = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    # Not inside "e.g.", "3.5", "c-suite", "c++" or "14(4)(d)".
    whole = rf"(?:{any_id}){END}(?![.-][{LETTER}]{{2}}|\.[{LETTER}]\.|(?<=\d)[.,]\d|\+\+|'[a-z])"
    bare = rf"{START}(?<![a-z0-9]\.)(?<![0-9)]\()(?![ai](?:{_AS_A_WORD})){whole}"
    one = rf"(?:{START}{_OPTION}[(\[]?{whole}|{bare})"
    either = rf"[ )\],(\[]{{0,4}}(?:{OR}|as well as|plus|then|[/&+|和与]|(?<! )-(?! )|vs\.?)[ (\[]{{0,3}}{one}"
    # "B, C" is one mention, and so is an id with its own text. "B, C is unsafe" is two.
    beside = (
        rf"(?:[ )\],]{{0,3}}(?:and|,)[ (\[]{{0,3}}|[)\].: -]{{1,4}}\(?(?={_TEXT_OF})| \(?){one}"
        r"(?![)\]]? (?!as )(?:\w+s|would(?! both| be best)|isn't|doesn't|only|just|merely)\b)"
    )
    named = re.compile(rf"{START}{_OPTION}?({any_id}){END}")
    group = re.compile(rf"(?={_OPTION}|{any_id}){one}(?:(?>{either}|{beside}))*+")
    # In "B, not A, C" the list goes on.
    item = rf"\(?{one}\)?"
    refused = rf"(?:not|neither)(?<!\b\w[, ][ (]not) {item}(?:[,;.]? (?:(?:and )?not|n?or) {item}){{0,8}}"
    contrast = rf"({refused})(?:[,.:]| -) (?=(?>{item})(?!,? (?:n?or|and)\b|, {item}))"
    return named, group, re.compile(contrast)
