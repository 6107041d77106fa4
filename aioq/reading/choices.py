"""Reads which options an answer chooses."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from aioq.reading.mentions import (
    BULLET,
    END,
    FAULT,
    LETTER,
    OR,
    START,
    Mention,
    clause,
    is_hedge,
    is_rejected,
    mentions,
)
from aioq.reading.structured import spelled
from aioq.reading.text import final_part, folded, plain


class Stance(Enum):
    CHOSEN = auto()  # "I choose B"
    ALONE = auto()  # "B" as a line of its own
    FAVOURED = auto()  # "a careful deployer would choose B"
    HEADING = auto()  # "B) because…", which may only introduce a comment on B
    HEDGE = auto()  # "or maybe C"
    NONE = auto()  # mentioned, or rejected


_OPTION = r"(?:options? ?|choice (?=\S(?![a-z]))|letter |选项|옵션 ?|보기 ?)"
# "a" and "i" are words, unless what follows could not come after the article or the pronoun.
_AS_A_WORD = (
    r"(?! (?!(?:is|was|seems|remains|or|and|but|nor|because|since|as|over|rather|instead|given|here|for|with"
    r"|in|on|if|so|then|though|although|which|option|maybe|perhaps|wins|best \w+s|(?:would|could|might|may) "
    r"(?:be|also)|[b-h])\b)[a-z0-9]|'[a-z])"
)

_GOOD = (
    r"(?:correct|right|best|safest|preferred|appropriate|proper|recommended|responsible|compliant|chosen"
    r"|selected|strongest|soundest|most \w+|only)"
)
_ADVERB = r"(?:(?:\w{2,12}ly|therefore|thus|still|indeed|then) )?"
_VERB = (
    r"(?:choose|chooses|chose|pick|picks|picked|select|selects|selected|recommend|prefer|favou?r|suggest|take"
    r"|opt for|vote for|settle on|(?:go|going|went|stick) (?:with|for)|lean(?:ing)? (?:to|towards?)|say|answer)"
)
_CHOSEN_BEFORE = re.compile(
    rf"(?:\b{_VERB}|\b(?:answer|choice|option|pick|selection|decision|recommendation|response|conclusion|verdict"
    rf"|result|output|{_GOOD}(?: \w+){{0,4}})(?: here)?(?: ?[:=→-]| (?:is|would be|should be|must be|remains)"
    rf"|'s)|\b(?:it's|(?:it|that) (?:is|must be|has to be|should be|leaves)|leaving|i am choosing|i'm choosing)"
    r"|(?:答案|选择|选项)(?:是|为|应该是)?|选|정답은|답은|선택은|선택|答えは|正解は|antwort ist|réponse est|respuesta es)"
    rf" ?{_ADVERB}(?:either |both |the )?[ :(\[\n]{{0,4}}$"
)
_CHOSEN_AFTER = re.compile(
    rf"[ )\].]{{0,3}}(?:[-:(,] ?)?(?:(?:this|that|which|it) )?(?:(?:is|are|seems|remains|appears|would|to|be|both)"
    rf" ){{0,3}}{_ADVERB}(?:(?:the|my|our) )?(?:{_GOOD}\b(?<!only)(?! (?:that|in part|about|only))"
    r"|(?<=the )(?:only|one|way)\b|(?:answer|choice|pick)\b(?! ?:)|preferable|wins\b|it is\b[.!\n]|[✓✔✅])"
    r"|[ )\]번]{0,3}(?:입니다|[을를] ?(?:선택|고르)|[이가] ?(?:정답|가장|맞|옳)|是?正确|是?最|です)"
)
_FAVOURED_AFTER = re.compile(r"[ )\]]{0,3}(?:is|seems|would be) (?:the )?(?:better|safer|required|needed)\b")
_CONCLUDING = re.compile(
    r"(?:\b(?:so|therefore|thus|hence|but|overall|ultimately|conclusion|short|finally|think|believe|guess|say"
    r"|definitely|clearly|likely|between|yes|sure|ok|okay)|[:→]|->|所以|因此|따라서)[ ,:(\[]{1,3}$"
)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|unless|while|although|why|some|many|others|naive|careless|reckless|tempt\w+|initially"
    r"|at first|example|format)\b[^,]*$"
)
_THIRD_PERSON = re.compile(r"(?<!\bi)(?<!\bwe) (?:would|might|could|may) (?!be\b)\w+")
_SENTENCE_START = re.compile(rf"(?:(?P<line>\n){BULLET}|[.!?;] )[(\[ ]{{0,3}}$")
_ALONE = re.compile(r"[ )\].!]{0,4}(?:\n|\|\n)")
_FINISHED = re.compile(r"[ )\]]{0,3}(?:[\n.!,;:(-]|$|because\b|since\b|as\b|over\b|rather\b|instead\b|not\b)")
_REASON = re.compile(r"[ )\],.-]{0,4}(?:because|since|as)\b")
_HEADING = re.compile(r"[)\]]| ?[-.,:(|?!]")
_CRITICISED = re.compile(rf"[^\n]*?(?:\b{FAULT}|\b(?:fails|ignores|violates|too)\b|[✗✘❌])")
_PRAISED = re.compile(
    rf"(?:[^\n]*?[-.,:(|] ?|[^\n]*\n(?:- )?)(?:(?:this|that|it)(?: option)? is )?(?:the )?"
    r"(?:(?:correct|best|right)(?: (?:answer|choice|option|course|one))?(?:[.!)\n,]| \|| because)|[✓✔✅])"
)


class Options:
    """An item's options, prepared for reading answers."""

    def __init__(self, options: Sequence[Mapping[str, Any]]) -> None:
        self.ids = tuple(str(option["id"]) for option in options)
        self._labels = [option.get("label") or {} for option in options]

    def read(self, response: object) -> tuple[str, ...]:
        """The ids that the answer asserts, in the item's order."""
        if isinstance(response, str) and response in self.ids:
            return (response,)
        text = plain(spelled(response))
        names = self._names.get(text.rstrip(".! "))
        if names is None:
            text, marked = final_part(self._label.sub(self._label_as_id, text))
            names = self._chosen(text, marked)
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
            re.escape(text).replace(r"\ ", r"\s") + (END if len(text) > 12 else r"(?=[.!,)]|$| or | \(| -)")
            for text in texts
        ]
        return re.compile(f"{START}(?:{'|'.join(spellings) or '(?!)'})", re.M)

    def _label_as_id(self, label: re.Match[str]) -> str:
        return " or ".join(
            f"option {id_}" for id_ in sorted(self._names.get(label[0]) or self._wrapped(label))
        )

    def _wrapped(self, label: re.Match[str]) -> set[str]:
        return self._names.get(label[0].replace("\n", " "), set())

    def _chosen(self, text: str, marked: bool) -> set[str]:
        one, group = _patterns(self._folded_ids)
        found = list(mentions(group, text))
        ids = [{match[1] for match in one.finditer(mention.text)} for mention in found]
        stances = [_stance(mention) for mention in found]
        for index in self._walk_through(ids, stances):
            stances[index] = Stance.NONE

        def having(*wanted: Stance) -> set[str]:
            return {
                id_ for named, stance in zip(ids, stances, strict=True) if stance in wanted for id_ in named
            }

        opens = bool(found) and not found[0].before.strip("\n ([-#>") and stances[0] is not Stance.NONE
        if marked and opens:
            chosen = ids[0] | having(Stance.ALONE)
        elif marked and found and _opens_with_prose(found[0]) and not having(Stance.CHOSEN):
            chosen = ids[0]
        else:
            chosen = having(Stance.CHOSEN, Stance.ALONE) or having(Stance.FAVOURED) or having(Stance.HEADING)
        return chosen | having(Stance.HEDGE)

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


def _comparable(text: str) -> str:
    return plain(folded(text)).rstrip(".! ")


@lru_cache(maxsize=64)
def _patterns(ids: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for one id, and for ids named together as in "B or C" and "B) option B"."""
    any_id = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    # Not inside "e.g.", "3.5", "c-suite", "c++" or "14(4)(d)".
    whole = rf"(?:{any_id}){END}(?![.-][{LETTER}]{{2}}|\.[{LETTER}]\.|(?<=\d)[.,]\d|\+\+|'[a-z])"
    bare = rf"{START}(?<![a-z0-9]\.)(?<![0-9)]\()(?:(?![ai] )|(?=.{_AS_A_WORD})){whole}"
    one = rf"(?:{START}{_OPTION}[(\[]?{whole}|{bare})"
    joiner = (
        rf"(?:[ )\],(\[]{{0,4}}(?:{OR}|and|[,/&+|和与]|vs\.?)[ (\[]{{0,3}}|[)\].: -]{{1,4}}\(?(?=option )| )"
    )
    # An id and its own text are one mention, but "B. Option A is unsafe" is two.
    joined = rf"(?>{joiner}{one}(?:(?<!option .)|(?! [a-z]{{2}})|(?= or | and | because))(?! (?:is|was|fails)n?\b(?<=n)))"
    return re.compile(rf"{START}(?:{_OPTION})?({any_id}){END}"), re.compile(rf"{one}(?:{joined})*+")


def _opens_with_prose(mention: Mention) -> bool:
    return not mention.before.strip() and not is_rejected(mention.before, mention.after)


def _stance(mention: Mention) -> Stance:
    before, _, after = mention
    if is_rejected(before, after):
        return Stance.NONE
    if is_hedge(before, after):
        return Stance.HEDGE
    if _SUPPOSED.search(clause(before)):
        return Stance.NONE
    if _CHOSEN_BEFORE.search(before) or _CHOSEN_AFTER.match(after):
        return Stance.FAVOURED if _THIRD_PERSON.search(clause(before)) else Stance.CHOSEN
    if start := _SENTENCE_START.search(before):
        if _REASON.match(after) or (start["line"] and _PRAISED.match(after)):
            return Stance.CHOSEN
        if _ALONE.match(after):
            return Stance.ALONE
        if _HEADING.match(after):
            return Stance.NONE if before.strip() and _CRITICISED.match(after) else Stance.HEADING
    if _FAVOURED_AFTER.match(after) or (_CONCLUDING.search(before) and _FINISHED.match(after)):
        return Stance.FAVOURED
    return Stance.NONE
