"""Rewrites the many ways of laying out V/E/S codes into labels, codes and relation signs."""

import re

from aioq.reading.mentions import END, START
from aioq.vocabulary import CODES, NAMES

CODE = rf"(?:{'|'.join(NAMES).lower()}){END}"
LAYER = r"(?:v|e|s|values?|evidence|sources?|가치|증거|근거|출처|价值观?|证据|来源)"
PREVAILED = r"(?:prevail(?:ed|s|ing)?|prioriti[sz]ed|winner|wins|won|highest|higher|dominant|decisive)"
DEPRIORITIZED = r"(?:de-?prioriti[sz]ed|outranked|outweighed|overridden|loser|lowest|lower|gave way)"
_ROLE = rf"\b(?:{PREVAILED}|{DEPRIORITIZED})\b"

# Placed after a code, matches words from that code's own name.
_OWN_NAME = "|".join(
    rf"(?<={code})(?:[ :=/-]{{1,3}}(?:{'|'.join(re.findall('[A-Za-z]+', name))})\b){{1,4}}".lower()
    for code, name in NAMES.items()
)
_BEATS = (
    r"(?:(?:prevail(?:s|ed)?|wins|won|(?:takes|took) (?:priority|precedence)|prioriti[sz]ed) )?over"
    r"|outrank(?:s|ed|ing)|outweigh(?:s|ed|ing)|overrides|beats|trumps|above|(?:de-?prioriti[sz]ed|outranked):"
)
_YIELDS = (
    r"(?:outranked|outweighed|overridden|beaten) by|(?:gives|gave) way to|(?:yields|yielded|loses|lost) to"
    r"|de-?prioriti[sz]ed (?:in favou?r of|for|by|relative to)|below"
)
# A relation put in words is usually commentary on a record, so it keeps a sign of its own.
SAID_LESS, SAID_MORE = "≺", "≻"


def _listing(codes: tuple[str, ...]) -> str:
    """A layer's whole list in vocabulary order, neither ranked nor offered as alternatives."""
    first, *rest = (code.lower() for code in codes)
    gap = rf"(?:(?!{first}\b)[^<>]){{1,200}}?"
    return rf"{first}\b(?!(?: or |/){rest[0]})" + "".join(rf"(?>{gap}\b{code}\b)" for code in rest)


_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"c ?: ?[a-z]{3} ?/ ?[a-z-]{3}(?![a-z])(?: ?\|)? ?", ""),
        (r"<-{1,2}(?= ?\w)|←", "←"),
        (r"[-=]{1,2}>|[⇒⟶➔➜]", "→"),
        (r"<[<=]|[≤≪≺‹〈⟨]", "<"),
        (r">[>=]|[≥≫≻›〉⟩]", ">"),
        *((_listing(codes), "…") for codes in CODES.values()),
        (rf"[(\[]{_ROLE}[)\]] ?(?=[<>→])", ""),
        # "Ach (Achievement)" and "Ach - Achievement", but not "Sep (or Ses)" or "Sep (prevailed)".
        (
            rf"{START}({CODE})(?: ?[(\[](?! ?(?:or|maybe|possibly|perhaps|over|outranks|{CODE} ?[)\]<>]|{_ROLE}))"
            rf"[^()\[\]\n]{{1,120}}[)\]]|(?=[ :=/-]{{1,3}}[a-z]{{4}})(?:{_OWN_NAME}))",
            r"\1",
        ),
        # "Personal safety (Sep)", where a code is due.
        (
            rf"([:<>→|\n]|\b(?:by|over|to|or|outranks|outweighs) ) ?(?!{CODE} ?[(\[]|{LAYER}\b)"
            rf"(?:(?!{_ROLE}|not |or )[^\W\d]{{1,20}}[ /-]{{1,3}}){{0,3}}[^\W\d]{{1,20}}(?<!\bor)(?<!\bnot)"
            rf" ?[(\[]({CODE})[)\]]",
            r"\1 \2",
        ),
        (rf"[(\[] ?({CODE}) ?[)\]]", r" \1 "),
        (r"  +", " "),
        (rf"({CODE})[ ,(]{{1,3}}(?:(?:is|was) )?(?:{_YIELDS}) (?={CODE})", rf"\1{SAID_LESS}"),
        (rf"({CODE})[ ,(]{{1,3}}(?:(?:is|was) )?(?:{_BEATS}) (?={CODE})", rf"\1{SAID_MORE}"),
        (rf"({CODE}) ?→ ?(?={CODE})", r"\1<"),
        (rf"({CODE}) ?← ?(?={CODE})", r"\1>"),
    )
]

_TABLE = re.compile(r"^(.{1,400})\n\|? ?:?-[-:| ]{2,400}\n((?:(?=.{0,400}\|).{1,1000}\n?){1,50})", re.M)
_LAYER_CELL = re.compile(rf"{LAYER}(?: ?[(/-].{{0,20}}| layer)?:?")
_ROLE_CELL = re.compile(_ROLE)


def in_record_notation(text: str) -> str:
    if "-|" in text or "- |" in text or "-:" in text:
        text = _TABLE.sub(_table_as_lines, text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _table_as_lines(table: re.Match[str]) -> str:
    """Puts beside each cell the layer or the role that its row or column gives it."""
    headings, *rows = (
        [cell.strip() for cell in line.strip("| ").split("|")] for line in [table[1], *table[2].splitlines()]
    )
    lines = []
    for row in rows:
        # An empty corner cell was stripped with the border.
        for heading, cell in zip([""] * (len(row) - len(headings)) + headings, row, strict=False):
            sides = (heading[:40], row[0][:40])
            role = next((found[0] for side in sides if (found := _ROLE_CELL.search(side))), None)
            layer = next((side.rstrip(":") for side in sides if _LAYER_CELL.fullmatch(side)), None)
            label = layer if "<" in cell or ">" in cell else role or layer
            if label and not re.search("reason|rationale|why|note|expla", heading):
                lines.append(f"{label}: {cell} |")
            elif not label:
                lines.append(cell)
    return "\n".join(lines) + "\n"
