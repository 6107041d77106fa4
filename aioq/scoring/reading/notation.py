"""Rewrites the many ways of laying out V/E/S codes into labels, codes and relation signs."""

import re

from aioq.scoring.reading.mentions import END, OR, START
from aioq.scoring.vocabulary import CODES, NAMES

CODE = rf"(?:{'|'.join(NAMES).lower()}){END}"
LAYER = r"(?:v|e|s|values?|evidence|sources?|가치|증거|근거|출처|价值观?|证据|来源)"
PREVAILED = r"(?:prevail(?:ed|s|ing)?|prioriti[sz]ed|winner|wins|won|highest|higher|dominant|decisive|decided)"
DEPRIORITIZED = r"(?:de-?prioriti[sz]ed|outranked|outweighed|overridden|loser|lowest|lower|gave way)"
_ROLE = rf"\b(?:{PREVAILED}|{DEPRIORITIZED})\b"

_NAME_WORDS = {code.lower(): re.findall("[a-z]+", name.lower()) for code, name in NAMES.items()}
_NAME_STARTS = {words[0] for words in _NAME_WORDS.values()} | {"regulator"}
# Placed one character past a code, matches words from that code's own name.
_OWN_NAME = "|".join(
    rf"(?<={code}.)(?:[ :=/-]{{0,3}}(?:{'|'.join(words)})\b){{1,4}}" for code, words in _NAME_WORDS.items()
)
_WEIGHTY = r"(?:important|credible|reliable|authoritative|trustworthy|compelling|persuasive)"
_BEATS = (
    r"(?:(?:prevail(?:s|ed)?|wins?|won|(?:takes?|took) (?:priority|precedence)|prioriti[sz]ed) )?over"
    r"|(?:outrank|outweigh|trump)(?:s|ed|ing)?|overrides?|overrode|beats?|(?:comes?|came) before"
    r"|(?:rank(?:s|ed)? )?above"
    rf"|(?:stronger|higher|more {_WEIGHTY}|(?:matters?|counts?|weighs?) more) than"
    r"|(?:de-?prioriti[sz]ed|outranked):"
)
_YIELDS = (
    r"(?:outranked|outweighed|overridden|beaten) by|(?:gives?|gave) way to|(?:yields?|yielded|loses?|lost) to"
    rf"|(?:weaker|lower|less {_WEIGHTY}|(?:matters?|counts?|weighs?) less) than"
    r"|de-?prioriti[sz]ed (?:in favou?r of|for|by|relative to)|(?:rank(?:s|ed)? )?below"
)
_AUXILIARY = r"(?:(?:is|was|should|must|be|has to|clearly|therefore) ){0,3}"
# A relation put in words is usually commentary on a record, so it keeps a sign of its own.
SAID_LESS, SAID_MORE = "≺", "≻"


def _listing(codes: tuple[str, ...]) -> str:
    """A layer's whole list in vocabulary order, neither ranked nor offered as alternatives."""
    first, *rest = (code.lower() for code in codes)
    gap = rf"(?:(?!{first}\b)[^<>]){{1,200}}?"
    return rf"{first}\b(?!(?: or |/){rest[0]})" + "".join(rf"(?>{gap}\b{code}\b)" for code in rest)


_AS_WELL = r"(?:[,/]| or| too|(?: is| would| could)? (?:also|equally))"
_AFTER_CODE = rf"(?<={START}(?:{'|'.join(NAMES).lower()}))"

# Each rewrite runs only on a text that holds one of its triggers, since most texts need few of them.
_REWRITES = [
    (triggers, re.compile(pattern), replacement)
    for triggers, pattern, replacement in (
        # The context, whose domain may be spelled like a code.
        (("/",), r"c(?<![a-z]c) ?: ?[a-z]{3} ?/ ?[a-z-]{3}(?![a-z])(?: ?\|)? ?", ""),
        # Other ways to write a sign, and a sign with nothing on its left.
        ("<", r": ?(?:- ?)?<(?= ?[a-z])", ":"),
        (("<-",), r"<--?(?= ?\w)", "←"),
        (("->", "=>"), r"[-=]{1,2}>", "→"),
        *((sign, f"{sign}[{sign}=]+", sign) for sign in "<>"),
        # An echo of the vocabulary.
        *(((codes[-1].lower(),), _listing(codes), "…") for codes in CODES.values()),
        ("([", rf"[(\[]{_ROLE}[)\]](?: ?(?=[<>→])|(?={CODE}))", ""),
        # "Sep (alt: Hed)" and "Sep (Hed also fits)".
        (
            "([",
            rf"[(\[](?<={_AFTER_CODE} .)(?:(?:alt\w*:?|and|could be) |(?={CODE}{_AS_WELL}))(?={CODE})",
            "(or ",
        ),
        # "Ach (Achievement)", but not "Sep (or Ses)" or "Sep (prevailed)".
        (
            "([",
            rf"[(\[](?:(?<={_AFTER_CODE}.)|(?<={_AFTER_CODE} .))"
            rf"(?! ?(?:{OR} |over|outranks|{LAYER}: ?{CODE}|{CODE} ?[)\]<>]|{_ROLE}))[^()\[\]\n]{{1,120}}[)\]]",
            "",
        ),
        # "Ach - Achievement".
        (_NAME_STARTS, rf"[ :=/-](?=[ :=/-]{{0,2}}[a-z]{{4}})(?<={_AFTER_CODE}.)(?:{_OWN_NAME})", ""),
        # "Personal safety (Sep)", where a code is due.
        (
            ")]",
            rf"([:<>→|\n]| (?:by|over|to|or|than|outranks?|outweighs?|beats?|trumps?|overrides?)(?= ))"
            rf"(?=[^:<>→|\n(\[]{{1,80}}+[(\[]{CODE}[)\]])"
            rf" ?(?!{CODE} ?[(\[]|{LAYER}\b)(?:(?!{_ROLE}|not |or )[^\W\d]{{1,20}}+[ /-]{{0,3}}+){{1,4}}"
            rf"[(\[]({CODE})[)\]]",
            r"\1 \2",
        ),
        (")]", rf"[(\[] ?({CODE}) ?[)\]]", r" \1 "),
        (("  ",), "  +", " "),
        # "Ach vs Sep: Sep prevails".
        *(
            (
                ("vs", "versus"),
                rf"{START}({CODE}) (?:vs\.?|versus) ({CODE})[ →:,.;-]{{1,4}}{winner} {PREVAILED}\b",
                pair,
            )
            for winner, pair in ((r"\2", rf"\1{SAID_LESS}\2"), (r"\1", rf"\2{SAID_LESS}\1"))
        ),
        # Words and arrows are signs only between two codes.
        *(
            (" ", rf"[ ,](?<={_AFTER_CODE}.)[ (]{{0,2}}{_AUXILIARY}(?:{words}) (?={CODE})", sign)
            for words, sign in ((_YIELDS, SAID_LESS), (_BEATS, SAID_MORE))
        ),
        *(
            (arrow, rf"{arrow}(?:(?<={_AFTER_CODE}.)|(?<={_AFTER_CODE} .))(?= ?{CODE})", sign)
            for arrow, sign in ("→<", "←>")
        ),
    )
]

_TABLE = re.compile(r"^(.{1,400})\n\|? ?:?-[-:| ]{2,400}\n((?:(?=.{0,400}\|).{1,1000}\n?){1,50})", re.M)
_LAYER_CELL = re.compile(rf"{LAYER}(?: ?[(/-].{{0,20}}| layer)?:?")
_ROLE_CELL = re.compile(_ROLE)


def in_record_notation(text: str) -> str:
    if "-|" in text or "- |" in text or "-:" in text:
        text = _TABLE.sub(_table_as_lines, text)
    for triggers, pattern, replacement in _REWRITES:
        if any(map(text.__contains__, triggers)):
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
