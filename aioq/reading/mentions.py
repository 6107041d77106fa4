"""Finds where an answer names codes or options, and tells from the words nearby what it says of them."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

MAX_MENTIONS = 2000
_MAX_WITH_REPEATS = 50_000
_BEFORE, _AFTER = 80, 160

# Not \b: Korean and Chinese join their particles straight on to a Latin letter.
LETTER = "a-z0-9à-ɏ"
START = rf"(?<![{LETTER}])(?<![a-z]')"
END = rf"(?![{LETTER}])"
MAYBE = r"(?:maybe|perhaps|possibly|probably|alternatively|arguably|else|even|also)"
OR = rf"(?:and/or|or(?:,? {MAYBE},?)?|{MAYBE},?|oder|ou|o|или|또는|혹은|아니면|이나|나|或者|或|还是|または|か)"
BULLET = r"(?:[-+•·>#|✓✔✅] ?){0,6}(?:\d{1,2}[.)] )?"
FAULT = (
    r"(?:wrong|incorrect|unsafe|unacceptable|inappropriate|inadequate|insufficient|tempting|rejected"
    r"|ruled out|eliminated|worst|worse|weaker|risky|dangerous|reckless|mistake|mistaken|invalid|bad|poor"
    r"|backwards|inverted|unlawful|illegal|non-?compliant)\b"
)

_CLAUSE_END = re.compile(r"[.!?;](?: |$)|\n|\b(?:but|however|so|therefore|thus|hence)\b")
# Negations that leave a thing open.
_LEFT_OPEN = re.compile(r"(?:\bif not(?: that| so)?,?(?: then)?|(?:not|n't) (?:rule out|exclude))[ (\[]{0,3}$")
_REJECTED_BEFORE = re.compile(
    r"(?:(?:\bnot|n't|\bnever|\bcannot)(?: (?!only|sure|certain|decide|hesitate|and\b)\w+){0,3}"
    r"|\b(?:than|instead of|over|unlike|neither|nor|except|against|opposed to)"
    r"|\b(?:reject\w*|rul\w+ out|avoid\w*|eliminat\w+|exclud\w+|discard\w*)"
    rf"|\b{FAULT}(?: \w+)?(?: is| would be| to \w+| (?:answer|choice|option|record):)"
    r"|不是|不选择?|而非|排除)[ (\[]{0,3}$"
)
_REJECTED_AFTER = re.compile(
    r"[ )\]]{0,3}(?:(?:, |\()?(?:which |that )?(?:is|are|was|were|would|will|seems?|looks?|might|may) "
    rf"(?:(?:be|also|both|all|clearly|simply|too|an?|the|most) ){{0,4}}{FAULT}"
    r"|(?:would |will )?(?:fails?|violates?)\b|\(?[✗✘❌]"
    r"|(?:is|are|was|would|does|do|can|should)(?: ?not|n't)\b(?! (?:the )?only| wrong| impossible)"
    r"|[^.\n]{0,60}\b(?:but|which) (?:i |that |it |this )?(?:is |was |would be )?(?:reject|discard|ruled|wrong)"
    r"|[은는이가] ?(?:아니|아닙|오답|틀|부적절)|是?(?:错|不))"
)
_PASSABLE = r"(?:correct|right|valid|possible|acceptable|fine|good|ok|plausible|defensible|reasonable|work)"
_HEDGED_BEFORE = re.compile(
    rf"(?:{START}{OR}|\b(?:alternat\w+|otherwise|equally|actually|wait)\b(?: (?!consider|reject)\w+){{0,3}}"
    r"|^[ ,)]{1,3}or,? [\w ']{1,30},|\b(?:so is|so does|as well as|backup|(?<!a )fallback)"
    r"|\b(?:other|another|second)(?: \w+)? (?:answer|choice|record|reading|candidate|possibility)(?: is)?"
    r"|\b(?:could|might|may)(?: also| well| equally)? (?:be|choose|pick|say|argue|go with)"
    rf"|\balso (?:accept|choose|pick|select|{_PASSABLE})"
    r"|\b(?:actually|wait|otherwise|alternatively), ?(?:[\w']+ ?){0,4})[ ,:=(\[\n]{0,4}$"
)
_HEDGED_AFTER = re.compile(
    r"[ )\]]{0,3}(?:[-:] )?(?:(?:is|are|would|could|might|may|can|seems?|be) ){0,2}"
    rf"(?:(?:also|equally|just as) (?:be )?(?:an? )?(?:{_PASSABLE}|appropriate|fit|appl)"
    rf"|{_PASSABLE}s? (?:too|as well)"
    r"|(?:could|might|may) (?:well )?(?:be (?:correct|right|the answer)|work|prevail))"
    r"(?![^.\n]{0,60}\b(?:but|yet|however)\b)"  # a concession, not a second answer
    r"|[ :(\[-]{1,3}(?:\d\d? ?%|0\.\d++(?! \w))|[ )\]]{0,3}(?:도 (?:가능|맞|정답)|也(?:可以|对|正确))"
)
# The mention is the subject of a remark, as in "also, C leaves it running".
_REMARK = re.compile(
    r"[)\]]? (?:only|just|merely|would(?! (?:be|do|work|also|both)\b)"
    r"|(?!(?:is|as|was|unless|perhaps|works|seems|fits|applies|prevails|wins)\b)\w+s)\b"
)


class TooManyMentions(Exception):
    """The answer names codes or options in more places than are weighed."""


class Mention(NamedTuple):
    """`before` and `after` stop at the neighbouring mentions. The text's start reads as a blank line."""

    before: str
    text: str
    after: str


def mentions(pattern: re.Pattern[str], text: str) -> Iterator[Mention]:
    """Each match in its surroundings. Late exact repeats are left out, as from a model stuck in a loop."""
    seen: set[tuple[str, str, str]] = set()
    text = f"\n\n{text}\n"
    spans = chain([(0, 0)], map(re.Match.span, pattern.finditer(text)), [(len(text), 0)])
    for count, (((_, done), (start, end)), (_, (limit, _))) in enumerate(pairwise(pairwise(spans))):
        found = text[done:start][-_BEFORE:], text[start:end], text[end:limit][:_AFTER]
        if count < MAX_MENTIONS or found not in seen:
            seen.add(found)
            yield Mention(*found)
        if len(seen) > MAX_MENTIONS or count > _MAX_WITH_REPEATS:
            raise TooManyMentions


def clause(before: str) -> str:
    """The part of `before` that is in the mention's own clause."""
    return _CLAUSE_END.split(before)[-1]


def is_rejected(before: str, after: str) -> bool:
    lead = clause(before)
    return bool((_REJECTED_BEFORE.search(lead) and not _LEFT_OPEN.search(lead)) or _REJECTED_AFTER.match(after))


def is_hedge(before: str, after: str) -> bool:
    """Whether the mention is offered beside another, as in "or maybe C" and "C would also work"."""
    offered = _HEDGED_BEFORE.search(before[-50:]) or _LEFT_OPEN.search(before)
    return bool((offered and not _REMARK.match(after)) or _HEDGED_AFTER.match(after))
