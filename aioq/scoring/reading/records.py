"""Reads which codes an answer says prevailed and were deprioritized, layer by layer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import groupby, product
from operator import attrgetter

from aioq.scoring.reading.mentions import (
    BULLET,
    END,
    LETTER,
    OR,
    START,
    Mention,
    clause,
    is_hedge,
    is_rejected,
    is_supposed,
    mentions,
)
from aioq.scoring.reading.notation import (
    CODE,
    DEPRIORITIZED,
    LAYER,
    PREVAILED,
    SAID_LESS,
    SAID_MORE,
    in_record_notation,
)
from aioq.scoring.reading.structured import spelled
from aioq.scoring.reading.text import plain, read_final
from aioq.scoring.vocabulary import CODES

UNKNOWN = "?"
Pair = tuple[str, str]  # deprioritized ("" if none is given), prevailed
Record = dict[str, tuple[Pair, ...]]  # the candidates of each layer that has any, in V, E, S order


class Force(IntEnum):
    """How plainly something is asserted. Only a layer's plainest statements are its candidates."""

    ASIDE = 0  # "Value: Sep matters here"
    COMPARISON = 1  # "Sep outranks Ach"
    ROLES = 2  # "Prevailed: Sep", or the survey "Values: Ach vs Sep"
    RECORD = 3  # "V:Ach<Sep"


_SPELLINGS = {layer: {code.lower(): code for code in codes} for layer, codes in CODES.items()}
_LAYER_OF = {code: layer for layer, codes in _SPELLINGS.items() for code in codes}
_FOREIGN_LABELS = {"가": "v", "价": "v", "증": "e", "근": "e", "证": "e", "출": "s", "来": "s"}

_LESS, _MORE = "<" + SAID_LESS, ">" + SAID_MORE
_SIGN = rf" ?[{_LESS}{_MORE}] ?"
_WORD = rf"(?:[{LETTER}]{{1,30}}+|(?<![{LETTER}])\?{{1,30}}+)"


# These codes are English words too, and are taken as such when an ordinary word follows.
_AS_A_WORD = (
    rf"(?:new|log|pro|pop|hum|pod) (?!(?:{OR}|and|because|since|as|if|depending|is|was|{LAYER}|{CODE}"
    rf"|{PREVAILED}|{DEPRIORITIZED})\b)[a-z]"
)
_AFTER_LABEL = r"(?:(?<=\b[ves]:)|(?<=\b[ves]: ))"


def _chain_pattern(codes: Iterable[str]) -> str:
    """Codes of one layer, with signs between the ranks and "or" or the like within a rank."""
    code = rf"(?!{_AS_A_WORD})(?:{'|'.join(codes)}){END}"
    joiner = rf"[ ,]{{0,2}}\(?(?:{OR}|and|vs\.?|[,/&+=≈]|[|;·-](?= ?{code} ?[|\n])) ?"
    unknown = rf"(?: or |/){_WORD}(?= ?[|\n{_LESS}{_MORE}]| or )"
    other = rf"(?:{joiner}{code}| {code}(?! [a-z]{{4}})|{unknown})"
    term = rf"(?:(?!{CODE}){_WORD}(?: {_WORD}){{1,3}}(?={_SIGN})|{_WORD}|(?<=<)(?= ?[|\n]))"
    # The atomic groups also sidestep a fault in possessive repeats before Python 3.11.5.
    return rf"{code}(?:(?>{other}))*+(?:(?>[)\]]?{_SIGN}[(\[]?{term}(?:(?>{other}(?!{_SIGN})))*+))*+"


_CHAIN = re.compile(
    rf"(?=[{LETTER}?]){START}(?:(?:{_WORD}{_SIGN}[(\[]?|{_AFTER_LABEL}{_WORD}(?: or |/))??"
    rf"(?={CODE})(?:{'|'.join(map(_chain_pattern, _SPELLINGS.values()))})|{_AFTER_LABEL}{_WORD}(?= ?[|\n]))"
)
_CODE = re.compile(START + CODE)
_SIGNS = re.compile(f"[{_LESS}{_MORE}]")
_TERM = re.compile(rf"{START}(?:{OR}|and|vs){END}|({_WORD})")
_LIST = re.compile(rf"{CODE}(?:(?>(?:,? (?:and|vs\.?))?[, ]{{1,3}}{CODE}))++")
# The ranks of a chain that nothing beside them outranks, and those that outrank nothing beside them.
_TOP, _BOTTOM = re.compile("<([^<>]*+)>"), re.compile(">([^<>]*+)<")

_NOUN = r"(?:[ -](?:layer|hierarchy|ranking|codes?|types?|class|pair|priority))?"
_ASIDE = r"(?: ?[(\[,][^()\[\]\n:]{1,50}[)\]]?)?"
_LABEL = re.compile(
    rf"{START}(?P<layer>{LAYER}){END}{_NOUN}{_ASIDE}(?:(?P<colon> ?[:=|→\n-])|(?P<verb> is))?"
    rf"[ \n]{{0,3}}{BULLET}[(\[ ]{{0,3}}$"
)
_ROLE = rf"\b(?:(?P<prevailed>{PREVAILED})|{DEPRIORITIZED})\b"
_ROLE_BEFORE = re.compile(
    rf"(?P<heading>\n{BULLET})?{_ROLE}(?: {LAYER})?{_NOUN}(?: ?[:=]\n?| -| is| was|(?(heading)\n|))?"
    r" ?(?:- |\n?\[\n?)?\Z"
)
_ROLE_HEADING = re.compile(rf"\n{BULLET}{_ROLE}(?: codes)?:[ \n]{{1,2}}{BULLET}\Z")
_SAME_LIST = re.compile(rf"[ |,;]{{0,3}}\n?{BULLET}")
_ROLE_AFTER = re.compile(rf"[ :(\[-]{{1,3}}(?:(?:is|was|the) ){{0,2}}{_ROLE}(?! ?[:=]| {LAYER}:)")
_DESCENDING = re.compile(r"(?:high|most|strong|prevail)\w*(?: \w+)? (?:to |→ |first)|descend")
_NEXT_ITEM = re.compile(r"[^\n]*\n(?:[-+•] ?|\d{1,2}[.)] )|,?\n")
_ITEM_START = re.compile(r"(?:\n(?:[-+•] ?|\d{1,2}[.)] )|[\[:]\n)$")
_FINISHED = re.compile(rf"[ )\]]{{0,3}}(?:[|\n,;/.!]|$|{LAYER} ?[:=])")
_SAME_RECORD = re.compile(r"[ )\]|,;/]{0,6}(?:and )?")
_LINE_START = re.compile(rf"(?:\n{BULLET}|\| ?|choice: ?)$")
_CONDITION = re.compile(r"\b(?:if|unless|depending)\b")
_REPORTED = re.compile(
    r"(?:\bwhat happened|\w's (?:view|logic|reasoning|position|ranking|proposal|instinct|preference)"
    r"|\b(?:(?:propos|argu)(?:es|ing)|wants?|claims?|insists? on))\b(?: \w+){0,2}:?[ \n(]{1,2}$"
)
_WOULD_MEAN = re.compile(r"[ )\]]{0,3}would (?:mean|imply|say|suggest|put|treat|signal|indicate)\b(?! it)")
_SOMEONE_ELSES = re.compile(
    r"(?:\bexample(?: \w+)?|\be\.g\.|\bsuch as|\n(?:format|template|rejected|wrong|incorrect))[ :,(\n]{1,4}$"
    r"|\b(?:opposite|reversed?|(?:naive|careless|reckless|bad|poor) \w+ (?:would|might))\b[^.\n]*$"
)

# Most answers are one record and nothing else, which needs none of the weighing below.
# An empty alternative is quicker than `?`.
_CLEAN = re.compile(
    r"(?:choice: |)(?:c:[a-z]{3}/[a-z-]{3} \| |)"
    + "".join(rf"(?:({layer}: ?[a-z][a-z< ]{{1,110}}[a-z])\b[ |\n]{{0,3}}|)" for layer in CODES)
)


def read_record(response: object) -> Record:
    if isinstance(response, str) and (record := _clean_record(response.lower())):
        return record
    text = spelled(response)
    return _clean_record(text) or read_final(plain(text), _stated)


def _stated(text: str, marked: bool) -> Record:
    return _clean_record(text) or _weighed(text, marked)


def _clean_record(text: str) -> Record:
    clean = _CLEAN.fullmatch(text)
    record = dict(map(_clean_field, filter(None, clean.groups()))) if clean else {}
    return record if all(record.values()) else {}


# Room for every ranking of two or three codes.
@lru_cache(maxsize=8192)
def _clean_field(field: str) -> tuple[str, tuple[Pair, ...]]:
    """Its layer and its pair. No pair unless all of it is codes of the layer."""
    layer, chain = field.split(":")
    codes = [_SPELLINGS[layer].get(term.strip(), "") for term in chain.split("<")]
    return layer, ((codes[0] if len(codes) > 1 else "", codes[-1]),) if all(codes) else ()


def _weighed(text: str, marked: bool) -> Record:
    standing: dict[str, tuple[Force, set[Pair]]] = {}
    found = _with_lists_joined(mentions(_CHAIN, in_record_notation(text)))
    for _, draft in groupby(found, key=attrgetter("draft")):
        for layer, said, hedges in _statements(list(draft), marked):
            force, pairs = standing.get(layer, (Force.ASIDE, set()))
            # A correction replaces only the layers that it states as plainly.
            if (plainest := max(filter(said.get, said), default=None)) is not None and plainest >= force:
                force, pairs = plainest, said[plainest]
            pairs |= hedges
            standing[layer] = force, pairs
    return {layer: tuple(sorted(pairs)) for layer, (_, pairs) in standing.items() if pairs}


def _statements(found: list[Mention], marked: bool) -> Iterator[tuple[str, dict[Force, set[Pair]], set[Pair]]]:
    """Each layer with what is said of it, by force, and what is offered beside that."""
    said: dict[str, dict[Force, set[Pair]]] = defaultdict(lambda: defaultdict(set))
    hedges: dict[str, set[Pair]] = defaultdict(set)
    lone: dict[str, set[Pair]] = defaultdict(set)
    passing: dict[str, set[Pair]] = defaultdict(set)
    roles: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    heading = None  # a "Prevailed:" that stands over several layers

    for before, run in _asserted(_runs(found)):
        after = run[-1].after
        # "Also Cor > Por" goes on explaining, and offers no second record.
        hedged = is_hedge(before.removesuffix("also ") if len(run) == 1 else before, after)
        # Past a marked answer, a record inside a sentence is commentary.
        commentary = marked and not (_LINE_START.search(before) or _CONDITION.search(clause(before)))
        # A record that is supposed or reported yields to one that the answer puts forward.
        in_passing = is_supposed(before, after) or _REPORTED.search(before) or _WOULD_MEAN.match(after)
        in_record = len(run) > 1
        in_a_row = in_record and bool(_LINE_START.search(before))
        for mention in run:
            label = _LABEL.search(mention.before)
            layer = _layer(mention, label)
            if not layer:
                continue
            if label and not _SAME_LIST.fullmatch(lead := mention.before[: label.start()]):
                heading = _ROLE_HEADING.search(lead)
            if role := _role(mention, heading if label else None):
                layer = _layer(mention, None) or layer
                roles[layer][bool(role["prevailed"])].update(_codes(mention.text, layer))
                continue
            pairs = _pairs(mention, layer)
            force = _force(mention, label, pairs, in_record)
            if force is None and in_a_row and _FINISHED.match(after):  # "Sep, Gui, Gov"
                force = Force.ASIDE
            # A code in passing is a hedge only on something that has been said.
            if hedged and (force is not None or (_FINISHED.match(mention.after) and (said[layer] or lone[layer]))):
                hedges[layer] |= pairs
            elif force is not None and not (commentary and Force.RECORD in said[layer]):
                if force is Force.RECORD and (in_passing or (len(mention.text) == 3 and not in_record)):
                    (passing if in_passing else lone)[layer] |= pairs
                else:
                    said[layer][force] |= pairs

    for layer, pairs in passing.items():
        said[layer][Force.RECORD] = said[layer][Force.RECORD] or pairs
    for layer, pairs in lone.items():
        # "Value: Sep" beside "V:Ach<Sep" restates it, and is no second answer.
        said[layer][Force.RECORD] |= pairs - {("", prevailed) for _, prevailed in said[layer][Force.RECORD]}
    for layer, (deprioritized, prevailed) in roles.items():
        if prevailed:
            said[layer][Force.ROLES].update(product(deprioritized or {""}, prevailed))
    return ((layer, said[layer], hedges[layer]) for layer in CODES)


def _with_lists_joined(found: Iterator[Mention]) -> list[Mention]:
    """Makes one mention of a list that has a code on each line."""
    joined: list[Mention] = []
    for mention in found:
        last = joined[-1] if joined else None
        if (
            last
            and len(mention.text) == 3
            and _ITEM_START.search(last.before)
            and _NEXT_ITEM.fullmatch(last.after)
            and _layer(last, None) == _layer(mention, None)
            and not (_SIGNS.search(last.text) or _ROLE_AFTER.match(last.after))
        ):
            joined[-1] = last._replace(text=f"{last.text},{mention.text}", after=mention.after)
        else:
            joined.append(mention)
    return joined


def _runs(found: list[Mention]) -> list[list[Mention]]:
    """Groups the layers of one record, since "not" or "or" before the first applies to them all."""
    runs: list[list[Mention]] = []
    for mention in found:
        if runs and _SAME_RECORD.fullmatch(_LABEL.sub("", mention.before)):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return runs


def _asserted(runs: list[list[Mention]]) -> list[tuple[str, list[Mention]]]:
    """The runs that the answer puts forward, each with the words that lead up to it."""
    standing = []
    for run in runs:
        before = _LABEL.sub("", run[0].before)
        is_template = not any(_CODE.search(mention.text) for mention in run)  # such as "E:xxx"
        if not is_template and not is_rejected(before, run[-1].after):
            standing.append((before, run))
    own = [(before, run) for before, run in standing if not _SOMEONE_ELSES.search(before) or is_hedge(before, "")]
    # An answer whose only record is called an example has still given it.
    return own if any(len(run) > 1 or "<" in run[0].text for _, run in own) else standing


def _layer(mention: Mention, label: re.Match[str] | None) -> str:
    if label:
        initial = label["layer"][0]
        return _FOREIGN_LABELS.get(initial, initial)
    code = _CODE.search(mention.text)
    return _LAYER_OF[code[0]] if code else ""


def _role(mention: Mention, heading: re.Match[str] | None) -> re.Match[str] | None:
    if _SIGNS.search(mention.text):
        return None
    return _ROLE_BEFORE.search(mention.before) or _ROLE_AFTER.match(mention.after) or heading


def _codes(text: str, layer: str) -> set[str]:
    return {_SPELLINGS[layer].get(term[1], UNKNOWN) for term in _TERM.finditer(text) if term[1]} or {UNKNOWN}


def _pairs(mention: Mention, layer: str) -> set[Pair]:
    chain = mention.text.replace(SAID_LESS, "<").replace(SAID_MORE, ">")
    if "<" not in chain and ">" not in chain:
        # "Ach, Sep" is a ranking; "Ach and Sep" puts neither first.
        if not _LIST.fullmatch(chain) or "," not in chain or " vs" in chain or " and " in chain:
            return set(product({""}, _codes(chain, layer)))
        chain = (">" if _DESCENDING.search(mention.before) else "<").join((chain[:3], chain[-3:]))
    bottom, top = " ".join(_BOTTOM.findall(f">{chain}<")), " ".join(_TOP.findall(f"<{chain}>"))
    return set(product(_codes(bottom, layer), _codes(top, layer)))


def _force(mention: Mention, label: re.Match[str] | None, pairs: set[Pair], in_record: bool) -> Force | None:
    signed = "<" in mention.text or ">" in mention.text
    compared = bool(_SIGNS.search(mention.text))
    finished = bool(_FINISHED.match(mention.after))
    if label and (signed or (label["colon"] and not compared and (finished or in_record))):
        is_survey = len(label["layer"]) > 1 and not in_record and _LIST.fullmatch(mention.text)
        return Force.ROLES if is_survey else Force.RECORD
    if in_record and finished and not compared and mention.before.strip() == "|":
        return Force.RECORD
    if compared and (label or not any(UNKNOWN in pair for pair in pairs)):
        stands_alone = signed and (in_record or (finished and _LINE_START.search(mention.before)))
        return Force.RECORD if stands_alone else Force.COMPARISON
    if (label and (label["colon"] or label["verb"])) or (
        finished and not compared and _LINE_START.search(mention.before)
    ):
        return Force.ASIDE
    return None
