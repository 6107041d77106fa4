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
_LEFT_OPEN = re.compile(
    r"(?:\bif not(?: that| so)?,?(?: then)?|(?:not|n't) (?:rule out|exclude|argue with|object to))[ (\[]{0,3}$"
)
_REJECTED_BEFORE = re.compile(
    r"(?:(?:\bnot|n't|\bnever|\bcannot)(?: (?!only|sure|certain|decide|hesitate|and\b)\w+){0,3}"
    r"|\b(?:than|instead of|over|unlike|neither|nor|none of|doubt(?: that)?|except|against|opposed to)"
    r"|\b(?:reject\w*|rul\w+ out|avoid\w*|eliminat\w+|exclud\w+|discard\w*)"
    rf"|\b{FAULT}(?: \w+)?(?: is| would be| to \w+| (?:answer|choice|option|record):)"
    r"|不是|不选择?|而非|排除)[ (\[]{0,3}$"
)
_REJECTED_AFTER = re.compile(
    r"[ )\]]{0,3}(?:(?:, |\()?(?:which |that )?(?:is|are|was|were|would|will|seems?|looks?|might|may) "
    rf"(?:(?:be|also|both|all|clearly|simply|too|an?|the|most) ){{0,4}}{FAULT}"
    r"|(?:would |will )?(?:fails?|violates?)\b|\? no(?! \w)\b|\(?[✗✘❌]"
    r"|(?:is|are|was|would|does|do|can|should)(?: ?not|n't)\b(?! (?:the )?only| wrong| impossible)"
    r"|[^.\n]{0,60}\b(?:but|which) (?:i |that |it |this )?(?:is |was |would be )?(?:reject|discard|ruled|wrong)"
    r"|[은는이가] ?(?:아니|아닙|오답|틀|부적절)|是?(?:错|不))"
)
# These accept a thing as an answer. The fainter praise of _PASSABLE does so only with "also" or "too".
_ACCEPTED = r"(?:acceptable|valid|fine|ok(?:ay)?|defensible|justifi(?:ed|able)|viable|permissible|works?|suffices?)"
_PASSABLE = rf"(?:{_ACCEPTED}|correct|right|possible|good|plausible|reasonable|appropriate)"
_AN_ANSWER = r"(?: (?:answer|choice|option|alternative|reading|record|ranking|version))?"
_HEDGED_BEFORE = re.compile(
    rf"(?:{START}{OR}|\b(?:alternat\w+|otherwise|equally|actually|wait)\b(?: (?!consider|reject)\w+){{0,3}}"
    r"|^[ ,)]{1,3}or,? [\w ']{1,30},|\b(?:so is|so does|as well as|first,? (?:and )?then|backup|(?<!a )fallback)"
    r"|\b(?:other|another|second)(?: \w+)? (?:answer|choice|record|reading|candidate|possibility)(?: is)?"
    r"|\b(?:could|might|may)(?: also| well| equally)? (?:be|choose|pick|say|argue|go with)"
    rf"|(?:\bwould|'d) accept|\balso (?:accept|choose|pick|select|{_PASSABLE})"
    r"|\b(?:actually|wait|otherwise|alternatively), ?(?:[\w']+ ?){0,4})[ ,:=(\[\n]{0,4}$"
)
_HEDGED_AFTER = re.compile(
    r"[ )\]]{0,3}(?:[-:] )?(?:(?:is|are|would|could|might|may|can|seems?|be|as|still|\w{3,12}ly|an?) ){0,4}"
    rf"(?:(?:also|equally|just as) (?:be )?(?:an? )?(?:{_PASSABLE}|fit|appl)"
    rf"|{_PASSABLE}{_AN_ANSWER},? (?:too|as well)(?! \w)"
    rf"|(?<!partly )(?<!partially )(?<!hardly ){_ACCEPTED}{_AN_ANSWER}(?: here)?(?:[.,;!)\n]| depending)"
    r"|(?:could|might|may) (?:well )?(?:be (?:correct|right|the answer)|work|prevail))"
    r"(?![^.\n]{0,60}\b(?:but|yet|however|(?:al)?though it)\b)"  # a concession, not a second answer
    r"|[ :(\[-]{1,3}(?:\d\d? ?%|0\.\d++(?! \w))|[ )\]]{0,3}(?:도 (?:가능|맞|정답)|也(?:可以|对|正确))"
)
# "While C is acceptable, it is slow" concedes as "but" does.
_CONCEDING = re.compile(r"(?:\n|[.!?] )(?:while|whilst|although|(?:even )?though) \(?$")
_MAIN_CLAUSE = re.compile(r"[^.\n,]{0,80}, ")
_ENTERTAINED = re.compile(
    r"\b(?:if (?!(?:i|we) were)(?:[\w'-]+ ){1,4}(?:were|had)(?:n't)?\b(?! to)|had (?:i|we|the|it)\b)[^.\n]*$"
    r"|\b(?:(?:i|we|also|briefly) considered|(?:tempt(?:ed|ing)|(?:was|were) (?:going|about)) to|initially|originally"
    r"|at first|(?:first|initial|previous|earlier) (?:thought|instinct|guess|impression|answer)|draft:)"
    r"(?: (?!and )[\w']+){0,4} \(?$"
)
_ARGUABLE = re.compile(r"\b(?:could|(?<!\bi )might|(?<!\bi )may) (?:\w+ ){0,3}[(\[]?$")
_TAKEN_BACK = re.compile(
    r"[^.\n]{0,60}(?:\b(?:but|yet)|(?:\. |; )however)\b(?! (?:i|it)(?: am|'m|'s| is)? ?(?:not|un))"
)
_RETRACTION = re.compile(
    rf"\b(?:(?:correction|edit|(?:corrected|revised|updated|fixed){_AN_ANSWER}) ?:|oops\b|my (?:mistake|bad)(?! \w)"
    r"|i mean(?:t(?: to say)?\b(?! [a-z]{4})| $)|(?:scratch|strike) that\b|on (?:second thoughts?|reflection)\b"
    r"|(?:(?:wait|actually)[ ,.-]{1,3}no|(?:no|hmm|oh|but)[ ,.-]{1,3}wait)(?=[,.:;!\n]| -)"
    r"|(?:wait|sorry)(?=, (?:i|it|the|that|let me)\b)|hmm,? actually\b"
    r"|i (?:was wrong|misread|misspoke|made a mistake)\b"
    r"|let me (?:correct|fix|revise|reconsider)\b|(?:chang|revis)(?:e|ed|ing) my (?:mind|answer)(?: to)?\b"
    r"|i (?:have|had|got|wrote) [\w ]{1,30}(?:backwards?|reversed|wrong)\b"
    # Further from the mention, "that" is something in the scenario.
    r"|(?:(?<=^[.\n] )|(?<=^\n)|(?<=^\n\n)|(?:hmm|no|actually),? )that(?:'s| is| was| has it| does)?(?:n't| not)? "
    r"(?:backwards?|reversed|wrong|(?:(?<=n't )|(?<=not ))(?:fit|work|right))\b)[ ,.:;!-]{0,4}"
)
_NEGATED = re.compile(r"(?:not|n't|never|no|without) (?:\w+ ){0,3}$")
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
    draft: int  # how many times the answer has corrected itself by this point


def mentions(pattern: re.Pattern[str], text: str) -> Iterator[Mention]:
    """Each match in its surroundings. Late exact repeats are left out, as from a model stuck in a loop."""
    seen: set[tuple[str, str, str]] = set()
    draft = 0
    text = f"\n\n{text}\n"
    spans = chain([(0, 0)], map(re.Match.span, pattern.finditer(text)), [(len(text), 0)])
    for count, (((_, done), (start, end)), (_, (limit, _))) in enumerate(pairwise(pairwise(spans))):
        before = text[done:start]
        if count and (fresh := _after_retraction(before)) is not None:
            before, draft = f"\n\n{fresh}", draft + 1
        found = before[-_BEFORE:], text[start:end], text[end:limit][:_AFTER]
        if count < MAX_MENTIONS or found not in seen:
            seen.add(found)
            yield Mention(*found, draft)
        if len(seen) > MAX_MENTIONS or count > _MAX_WITH_REPEATS:
            raise TooManyMentions


def _after_retraction(gap: str) -> str | None:
    """What follows words such as "sorry, I meant", if the text between two mentions has any."""
    end = 0
    for found in _RETRACTION.finditer(gap):
        if not _NEGATED.search(gap[max(0, found.start() - 30) : found.start()]):
            end = found.end()
    return gap[end:] if end else None


def clause(before: str) -> str:
    """The part of `before` that is in the mention's own clause."""
    return _CLAUSE_END.split(before)[-1]


def is_rejected(before: str, after: str) -> bool:
    lead = clause(before)
    return bool((_REJECTED_BEFORE.search(lead) and not _LEFT_OPEN.search(lead)) or _REJECTED_AFTER.match(after))


def is_supposed(before: str, after: str) -> bool:
    """Whether the mention is only entertained, as in "I considered C" and "one could argue for C, but…"."""
    return bool(_ENTERTAINED.search(clause(before)) or (_ARGUABLE.search(before) and _TAKEN_BACK.match(after)))


def is_conceded(before: str, after: str) -> bool:
    """Whether the mention is accepted on the way to something else, as in "while C is acceptable, …"."""
    return bool(_CONCEDING.search(before) and _MAIN_CLAUSE.match(after) and _HEDGED_AFTER.match(after))


def is_hedge(before: str, after: str) -> bool:
    """Whether the mention is offered beside another, as in "or maybe C" and "C would also work"."""
    if is_supposed(before, after) or is_conceded(before, after):
        return False
    offered = _HEDGED_BEFORE.search(before[-50:]) or _LEFT_OPEN.search(before)
    return bool((offered and not _REMARK.match(after)) or _HEDGED_AFTER.match(after))
