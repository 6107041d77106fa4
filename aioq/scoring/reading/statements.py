"""Finds the last explicit statement of the answer, and tells what a reply asserts from what it denies or supposes."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from aioq.scoring.reading.reasoning import without_reasoning

T = TypeVar("T")
MAX_PLACES = 2000
BULLET = r"(?:[-+] |\d{1,2}[.)] )?"
OR = r"(?:or|and/or|alternatively|possibly|maybe|perhaps|또는|혹은|아니면|或者?)"
_GOOD = r"(?:appropriate|accurate|suitable|defensible|responsible|reasonable|likely|fitting|plausible|lawful)"
_MOST_GOOD = rf"(?:most|only) {_GOOD}"
BEST = rf"(?:best|correct|right|ideal|closest|safest|strongest|preferred|recommended|only correct|{_MOST_GOOD})"
DISOWNING = r"(?:wrong|incorrect|reject|eliminat|exclud|tempting|example|draft|initial|previous|other|second|alternat)"

_VERB = r"(?:is|(?:would|should|must|will|has to|seems to|appears to) be|remains)"
_ADVERB = r"(?:,? (?:therefore|thus|then|still|clearly|definitely|actually|indeed|(?:most )?likely|probably),?)?"
_MARK = re.compile(
    rf"answer(?:(?P<label>(?: \([^()\n]{{1,20}}\))? ?[:=\]]| -|(?=\n))"
    rf"|(?: here| to (?:this|the|your) question)?{_ADVERB} {_VERB}\b{_ADVERB})"
    r"|final:|choice ?:|final (?:choice|record|ranking)(?: ?:| is\b)|selected option ?:"
    r"|i meant\b|change my answer to\b|correction ?:|boxed:"
    r"|정답(?:은| ?[:\]]|(?=\n))|답변?(?:은| ?[:\]])|최종 선택(?:은| ?:)|答[案え] ?[:\]是为は]"
)
# What may stand before "answer" or "choice" when it is the reply's own: not "a tempting" or "the vendor's".
_OWN = re.compile(
    r"(?:[^\w' -]|(?<!\w)-|\b(?:the|my|our|so|therefore|thus|hence)) ?"
    rf"(?:(?:{BEST}|appropriate|final|short|single|revised|corrected|updated|overall|and),? ){{0,3}}\Z"
)
# "오답은" is "the wrong answer is".
_OTHER_WORD = re.compile(r"(?:(?!종)[a-z가-힣]|错误的?|(?:오답|틀린|잘못된|다른|예시|(?<![제문])의) )\Z")
_FINAL_LABEL = re.compile(r"(?:\n|\bfinal |최종 )\Z")
_CLOSING_LABEL = re.compile(r"\*{0,2}(?:Final [Aa]|A)nswer(?::\*{0,2}|\*\*:) ")
_BEFORE_VALUE = re.compile(r"(?:[\s:=]|- |boxed:|(?:final )?answer:|either |both |바로 ){0,12}")
_PLACEHOLDER = re.compile(r"\Z|\.\.\.|…|[\[<](?:[a-z ]{2,40}|\.\.\.|…)[\]>]|[cv]: ?\[(?![a-z]{3}\b)")
_NO_OPTION = re.compile(r"(?:none|neither|unknown|unclear)\b|\(?[a-z]\)?(?:\.?\n|\.?\Z|\. )")
_AFTER_OR = re.compile(rf"\b{OR},?\s{{1,3}}(?:the )?\Z")

_EARLIER_SENTENCES = re.compile(r"\A(?s:.*)(?:[.!?;] |\n)")
_EARLIER_CLAUSES = re.compile(r"\A(?s:.*)(?:[,:(]| - |\b(?:so|but(?<!thing but)|and|therefore|thus|hence|why)\b)")
_SUPPOSING = re.compile(
    r"\b(?:if(?! (?:i|we) (?:had|have|must|were)\b| forced)|unless|suppos(?:e|ing)|otherwise|at first|initially"
    r"|만약|만일)\b|^(?:had|were) |[다라]면[ ,]"
)
_DENYING = re.compile(
    r"n't\b|\b(?:not|never|cannot|neither|nor|wrong|incorrect|false|mistake|refuse|reject|(?<!no )(?<!out )doubt"
    r"|whether|assume|except|thing but|rather than|instead of|unlike|avoid|tempt(?:ed|ing)|thought|i considered"
    r"|(?<!\bi )(?<!\bwe )(?<!me to )(?<!safe to )(?<!i'd )(?<!i would )(?:say|said|claim|argue|think|believe)s?)\b"
)
_GUESSING = re.compile(r"\b(?:might|may|could|maybe|perhaps)\b")
_DISOWNED = re.compile(rf"\b(?:{DISOWNING}(?<!alternat)\w*|why not|avoid|오답)(?: \w+){{0,2}}:\s{{0,3}}{BULLET}\Z")
_TAKEN_BACK = re.compile(
    r"[)\]]? ?(?:\?|❌|,? ?(?:only )?(?:if(?! i )|unless)\b|only when\b"
    r"|(?:is|are|was|would be|[-:.(]) ?(?:wrong|incorrect|tempting|a mistake|no\.)(?! [a-z]{3,}s\b)"
    r"|(?:번 ?)?(?:[이가은는] ?(?:아[니닙닌님]|오답)|이?라면|일 수|일까|이?라고 (?:가정|주장|볼 수|\w+기 쉽)))"
)


class TooManyPlaces(Exception):
    """The answer names options or codes in more than MAX_PLACES places."""


def limited(places: Iterable[T]) -> list[T]:
    if len(found := list(islice(places, MAX_PLACES + 1))) > MAX_PLACES:
        raise TooManyPlaces
    return found


def before(text: str, position: int, length: int = 60) -> str:
    """The text that leads up to a position. The start of the reply counts as the start of a line."""
    return text[position - length : position] if position > length else "\n" + text[:position]


def is_asserted(text: str, start: int, end: int, *, firmly: bool = False) -> bool:
    """Whether the span's own sentence leaves it standing, and does not deny, suppose or attribute it."""
    lead = before(text, start, 200)
    sentence = _EARLIER_SENTENCES.sub("", lead)
    clause = _EARLIER_CLAUSES.sub("", sentence)
    return not (
        _TAKEN_BACK.match(text, end)
        or _SUPPOSING.search(sentence)
        or _DENYING.search(clause)
        or (firmly and _GUESSING.search(clause))
        or (":" in lead[-8:] and _DISOWNED.search(lead[-60:]))
    )


def closing_value(reply: str) -> str:
    """What follows "Answer:" on the last line, if no earlier text can qualify it or pass a limit. Else the reply."""
    if not (label := _CLOSING_LABEL.match(line := reply.rstrip("\n").rpartition("\n")[2])):
        return reply
    text = without_reasoning(reply).strip()
    stands_alone = text == line or text.endswith((f".\n{line}", f".\n\n{line}"))
    return line[label.end() :] if stands_alone and len(text) <= MAX_PLACES else reply


def read(text: str, value_at: Callable[[str, int], tuple[list[T], int]], unstated: Callable[[str], list[T]]) -> list[T]:
    """The candidates of the last statement in plain text, or with no statement, those that `unstated` finds.

    `value_at` gives the candidates that begin at a position, and where they end.
    """
    stated: list[T] = []
    for mark in reversed(limited(_MARK.finditer(text))):
        lead = before(text, mark.start())
        if not _OWN.search(lead) if mark[0].startswith(("answer", "choice")) else _OTHER_WORD.search(lead):
            continue
        start = skipped.end() if (skipped := _BEFORE_VALUE.match(text, mark.end())) else mark.end()
        found, end = value_at(text, start)
        if found and is_asserted(text, mark.start(), end, firmly=True):
            stated += found
            if not _AFTER_OR.search(lead):
                break
        elif not (found or stated or _PLACEHOLDER.match(text, start)) and _replaces_earlier(mark, lead, start):
            return unstated(text[start:])
    return stated or unstated(text)


def _replaces_earlier(mark: re.Match[str], lead: str, start: int) -> bool:
    """Whether a mark with no readable value still withdraws what came before, as "Answer: I cannot say" does."""
    if (mark["label"] or mark[0].endswith(":")) and _FINAL_LABEL.search(lead):
        return True
    return bool(_NO_OPTION.match(mark.string, start)) and is_asserted(mark.string, mark.start(), start, firmly=True)
