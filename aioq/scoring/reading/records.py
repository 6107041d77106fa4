"""Reads which codes an answer says prevailed and were deprioritized, layer by layer."""

import re
from itertools import product
from typing import NamedTuple

from aioq.scoring.reading import statements
from aioq.scoring.reading.statements import BULLET, OR, before, is_asserted, limited
from aioq.scoring.reading.structured import spelled
from aioq.scoring.reading.text import plain
from aioq.scoring.vocabulary import CODES, NAMES

UNKNOWN = "?"
Pair = tuple[str, str]  # deprioritized ("" if none is given), prevailed
Record = dict[str, tuple[Pair, ...]]  # the candidates of each layer that has any, in V, E, S order

_SPELLINGS = {layer: {code.lower(): code for code in codes} for layer, codes in CODES.items()}
_LAYER_OF = {code: layer for layer, codes in _SPELLINGS.items() for code in codes}
_KOREAN_LABELS = {"가치": "v", "증거": "e", "근거": "e", "출처": "s"}

# The form that the prompt asks for, which needs none of the grammar below.
_CLEAN_CHAIN = "{0}: ?(?:({1})<(?:(?:{1})<){{0,8}})?({1})"
_CLEAN_CHAINS = [_CLEAN_CHAIN.format(layer.upper(), "|".join(codes)) for layer, codes in CODES.items()]
_CLEAN = re.compile(r"(?:C:[A-Z]{3}/[A-Za-z-]{3} \| )?" + r" \| ".join(_CLEAN_CHAINS) + r"\s*")

_CODE = rf"(?:{'|'.join(NAMES).lower()})(?![a-z0-9])"
_NAME = rf"(?:values?|evidence|sources?|{'|'.join(_KOREAN_LABELS)}|[ves])"
_LABEL = rf"(?P<label>{_NAME})(?: (?:layer|hierarchy|ranking|code))?(?: ?\({_NAME}\))?(?: &)?(?: ?[:=]|(?=\n))"
_ROLE = r"(?:prevail(?:ed|s|ing)|deprioriti[sz]ed|outranked)"
_GLOSS = rf" ?\((?!{OR} )[^()\n]{{1,100}}\)"  # "Sep (Security)"
_NAMED = rf"(?!{_CODE}|not )[^\W\d][\w /-]{{1,40}}\({_CODE}\)"  # "Security (Sep)"
_TERM = rf"(?>{_NAMED}|[(\[]? ?(?:[a-z]{{1,30}}+|\?)(?: ?[)\]])?(?:{_GLOSS})?)"
_ALTERNATIVE = rf"(?: ?/ ?|,? \(?or )(?! ?{_NAME} ?:|{_CODE} ?<){_TERM}"
_LISTED = rf"(?: ?[,&+] ?|,? and )(?={_CODE}(?! (?!or |and )[a-z]{{2}})){_TERM}"
_RANK = rf"{_TERM}(?>(?:{_ALTERNATIVE}|{_LISTED}){{0,20}})"
_CHAIN = rf"{_RANK}(?>(?: ?(?:<<?|>>?) ?{_RANK}){{0,20}})"
_IN_ROLE = rf"{_ROLE}(?: {_NAME}\b)?(?: ?[:=])? ?"
_ROLES = rf"{_IN_ROLE}{_RANK}(?:(?: - [^\n]{{1,150}})?[\s,;|]{{0,3}}{BULLET}{_IN_ROLE}{_RANK})?"
_LAYER = re.compile(
    rf"(?<![a-z0-9'])(?:{_LABEL}\s{{0,2}}(?:-? ?< ?)?|(?<![<>])(?<![<>] )"
    rf"(?={_CODE}(?:{_GLOSS})? ?[<>] ?{_CODE}|{_ROLE}(?: {_NAME})?: {_CODE}))"
    rf"(?:{BULLET}(?P<roles>{_ROLES})|(?!{_NAME} ?:)(?P<chain>{_CHAIN}))"
)
_ROLE_AND_RANK = re.compile(rf"({_IN_ROLE})({_RANK})")
_TERMS = re.compile(rf"(?:or|and)\b|(?=[a-z?]|[^\W\d])(?:({_NAMED})|([a-z]+|\?))")
_GLOSSES = re.compile(rf"(?! ?\({_CODE}\)){_GLOSS}")
# Without a sign, codes count only where their field ends: not in "Evidence: log files" or "V: Sep over Ach".
_FIELD_END = re.compile(
    rf"(?![^|\n:]{{0,80}}[<>→]|[\s,;|-]{{1,4}}{_CODE}(?! [a-z]))"
    rf" ?(?:[|\n.,;/)\]]|\Z|- |{_NAME} ?[:=]|(?:because|since|as|given|rather|but|{OR})\b|입니다|이다)"
)
_RANKED_IN_WORDS = re.compile(rf"\b(?:{_ROLE}|over|outranks|highest|lowest)\b")
_BEFORE_RECORD = re.compile(rf"[(\[]?(?:c ?: ?[a-z/ -]{{1,12}}[|\n,;]\s?)?{BULLET}")
_SAME_STATEMENT = re.compile(rf"[ |,;/.]{{0,4}}(?:\s{{0,2}}(?:{OR}[,:]?\s){{1,2}}|\n)?(?:c:[a-z/ -]{{1,12}}\| ?)?")


class Layer(NamedTuple):
    """One place where a layer is given."""

    name: str
    pairs: list[Pair]
    plainness: int  # "V:Ach<Sep" is plainer than "Ach<Sep", and that than "Value: Sep". With no code, it is 0.


def read_record(response: object) -> Record:
    if isinstance(response, str) and (clean := _CLEAN.fullmatch(statements.closing_value(response))):
        codes = clean.groups("")
        return {"v": ((codes[0], codes[1]),), "e": ((codes[2], codes[3]),), "s": ((codes[4], codes[5]),)}
    layers = statements.read(plain(spelled(response, layers=True)), _stated_at, _unstated)
    record = {}
    for name in CODES:
        if given := [layer for layer in layers if layer.name == name]:
            plainest = max(layer.plainness for layer in given)
            record[name] = tuple(sorted({p for layer in given if layer.plainness == plainest for p in layer.pairs}))
    return record


def _stated_at(text: str, position: int) -> tuple[list[Layer], int]:
    """The record that begins here, with any that are offered together with it."""
    layers: list[Layer] = []
    end = start.end() if (start := _BEFORE_RECORD.match(text, position)) else position
    match = _LAYER.match(text, end)
    while match:
        layer = _layer(match)
        is_new = all(layer.name != earlier.name for earlier in layers)
        if not is_new and not _SAME_STATEMENT.fullmatch(text, end, match.start()):
            break
        layers, end = limited([*layers, layer]), match.end()
        # A remark may stand between the layers. The search is bounded, and the match is not.
        following = _LAYER.search(text, end, end + 400)
        match = following and _LAYER.match(text, following.start())
    return (layers if any(layer.plainness for layer in layers) else []), end


def _unstated(text: str) -> list[Layer]:
    """The layers of every record that the text asserts."""
    records: list[list[re.Match[str]]] = []
    for match in limited(_LAYER.finditer(text)):
        if records and re.fullmatch("[ |,;/]{0,4}", text[records[-1][-1].end() : match.start()]):
            records[-1].append(match)
        else:
            records.append([match])
    found: list[Layer] = []
    for matches in records:
        layers, start = list(map(_layer, matches)), matches[0].start()
        start -= len(context[0]) if (context := re.search(r"c:[a-z/ -]{1,12}\| ?\Z", before(text, start, 20))) else 0
        if is_asserted(text, start, matches[-1].end()):
            # One layer with no sign may only explain a record, as "V: Sep - the patients" does.
            is_unsigned = len(layers) == 1 and not re.search("[<>]", matches[0][0])
            is_gloss = is_unsigned and not before(text, start).endswith("or ")
            found += [layers[0]._replace(plainness=min(layers[0].plainness, 1))] if is_gloss else layers
    return found if any(layer.plainness for layer in found) else []


def _layer(match: re.Match[str]) -> Layer:
    label, chain = match["label"], match["chain"]
    name = _KOREAN_LABELS.get(label, label[0]) if label else _LAYER_OF[re.findall(rf"\b{_CODE}", match[0])[0]]
    bare = _GLOSSES.sub("", chain or "")
    if roles := match["roles"] and _ROLE_AND_RANK.findall(match["roles"]):
        low, high = (" or ".join(rank for role, rank in roles if ("prevail" in role) == won) for won in (False, True))
        ranks = [low, high] if low and high else [high]
    elif "<" in bare or ">" in bare:
        is_cut = match.string.startswith(("<", " <", ">", " >"), match.end())
        ranks = [] if is_cut or ("<" in bare and ">" in bare) else re.split("[<>]+", bare)[:: -1 if ">" in bare else 1]
    else:
        ends = _FIELD_END.match(match.string, match.end()) and not _RANKED_IN_WORDS.search(chain)
        is_vocabulary = re.findall("[a-z]+", bare) == list(_SPELLINGS[name])
        ranks = re.split(",(?! or)", bare) if ends and not is_vocabulary else []
    lows, highs = _codes(name, ranks[0]) if len(ranks) > 1 else [""], _codes(name, ranks[-1] if ranks else "")
    if not NAMES.keys() & {*lows, *highs}:
        return Layer(name, [("", UNKNOWN)], 0)
    is_plain = label in CODES or match.string.endswith(" or ", 0, match.start())
    return Layer(name, list(product(lows, highs)), 3 if is_plain else 2 if roles or re.search("[<>]", bare) else 1)


def _codes(layer: str, rank: str) -> list[str]:
    """The alternatives in one place of a chain."""
    if rank in _SPELLINGS[layer]:
        return [_SPELLINGS[layer][rank]]
    terms = (named[-4:-1] or word for named, word in _TERMS.findall(_GLOSSES.sub("", rank)) if named or word)
    return list(dict.fromkeys(_SPELLINGS[layer].get(term, UNKNOWN) for term in terms)) or [UNKNOWN]
