"""Takes reasoning and formatting off an answer's text, and finds the part marked as final."""

import html
import re
import unicodedata
from collections import deque
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_ENTITY = re.compile(r"&(?:amp;){0,2}(#?\w{1,8};)")
# Full-width, circled and mathematical forms only: NFKC of arbitrary text is quadratic in combining marks.
_VARIANT = re.compile("[\uff01-\uff5e\u2460-\u2473\u24b6-\u24e9\ufe50-\ufe6b\U0001d400-\U0001d7ff]+")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]+")

_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad|reflection|analysis)"
_OTHER_REASONING_TAGS = {
    "<think>": ("[think]", "◁think▷", "<|channel|>analysis", "<|begin_of_thought|>"),
    "</think>": ("[/think]", "◁/think▷", "<|channel|>final", "<|end_of_thought|>"),
}
_REASONING_TAG = re.compile(rf"<(?P<closing>/)? ?{_THOUGHT}(?:\s[^<>]{{0,80}})?(?<!/)>")

_TAG = re.compile(r"""<(/?)(\w[\w-]{0,30})(?: [\w-]{1,30}=(?:"[^"<>]{0,200}"|'[^'<>]{0,200}')){0,8} ?/?>""")
_CLOSING_TAG = re.compile(r"</([a-z][\w-]{0,30})>")
_INLINE_TAGS = {"b", "i", "u", "em", "strong", "code", "span", "mark"}
_LABEL_TAGS = {"v", "e", "value", "evidence", "source", "prevailed", "deprioritized", "choice", "option"}
_ANSWER_TAGS = {"answer", "final", "final_answer", "final-answer", "finalanswer"}
_END_OF_ANSWER = "\x00"

_LATEX = re.compile(r"\\(?:n(?=[ves]:|\W)|(?:begin|end)\{\w{1,20}\*?\}|[a-z]{2,20}|[,;:! \\()\[\]])?")
_LATEX_MEANS = {
    **dict.fromkeys((r"\lt", r"\le", r"\leq", r"\ll", r"\prec", r"\textless"), "<"),
    **dict.fromkeys((r"\gt", r"\ge", r"\geq", r"\gg", r"\succ", r"\textgreater"), ">"),
    **dict.fromkeys((r"\to", r"\rightarrow", r"\longrightarrow"), "→"),
    **dict.fromkeys((r"\mid", r"\vert", r"\textbar", r"\quad", r"\qquad"), "|"),
    **dict.fromkeys(("\\\\", r"\n"), "\n"),
    "\\": "",
}

_PUNCTUATION = str.maketrans(
    {
        character: plain_form
        for characters, plain_form in (
            ("\r\x0b\x0c\x85\u2028\u2029", "\n"),
            ("_{}~\t\xa0\u2002\u2003\u2007\u2009\u200a\u202f\u205f\u3000", " "),
            ('*`$"“”„«»「」『』', None),
            ("‘’", "'"),
            ("‐‑‒–—―−", "-"),
            ("【〔", "["),
            ("】〕", "]"),
            ("、", ","),
            ("。", ". "),
            ("≤≪≺‹〈⟨", "<"),
            ("≥≫≻›〉⟩", ">"),
            ("⇒⟶➔➜", "→"),
        )
        for character in characters
    }
)
# Each begins with a literal, which lets the engine skip through a long text.
_MARKUP = (
    (re.compile(r"\r\n"), "\n"),
    (re.compile(r"<\|\w{1,30}\|>"), "\n"),
    (re.compile(r"```(?:[a-z]{2,12}(?=\n(?!```)))?"), "\n"),
    (re.compile(r"~~[^~\n]{1,300}~~"), " "),
)
_QUOTE = re.compile(r"'(?:(?<![a-z]')|(?![a-z]))")
_SPACES = re.compile("  +")
_BLANK_LINES = re.compile("\n\n\n+")

# A mark with only a placeholder after it belongs to an echoed template.
_FILLED = (
    r"(?! ?\[(?:id|letter|option|choice|record|code|answer|your [\w ]{1,30}|option (?:id|letter))\]"
    r"| ?[cv]: ?\[(?![a-z]{3}\b))"
)
_MARK = re.compile(
    r"(?:answer(?:(?: ?\([^()\n]{0,20}\))? ?[:=]|(?<=final answer)(?: is\b(?: ?:)?| -|(?=\n))"
    r"|(?:(?<=\nanswer)|(?<=# answer)|(?<=^answer))(?: -|(?=\n)))"
    r"|final (?:record|choice|decision|ranking|verdict) ?:"
    r"|答[案え]? ?[:\]]|답변? ?[:\]]|antwort ?:|réponse ?:|respuesta ?:|resposta ?:|risposta ?:|ответ ?:)" + _FILLED
)
_MAX_MARKS, _MAX_EMPTY_MARKS = 1000, 3
# What goes before "answer:" when that is not the answer being given.
_NOT_A_MARK = re.compile(
    r"\b(?:or|wrong|incorrect|alternat\w+|other|another|second|possible|tempting|example|sample|your|this"
    r"|that|(?:of|for|behind|about|explain\w*|justify\w*)(?: the| my)?)[ ,]{1,2}(?:final )?\Z|[a-z]\Z"
)


def folded(text: str) -> str:
    """Lower case, with entities and variant letter forms resolved."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape("&" + entity[1]), text)
    if not text.isascii():
        text = _VARIANT.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = _INVISIBLE.sub("", text)
    return text.replace(_END_OF_ANSWER, "").lower()


def without_reasoning(text: str) -> str:
    for usual, others in _OTHER_REASONING_TAGS.items():
        for other in others:
            text = text.replace(other, usual)
    kept: list[str] = []
    start: int | None = 0  # None while inside a block
    for tag in _REASONING_TAG.finditer(text):
        if tag["closing"]:
            if start is not None:  # the chat template opened this block before the answer began
                kept.clear()
            start = tag.end()
        elif start is not None:
            kept.append(text[start : tag.start()])
            start = None
    if start is not None:
        kept.append(text[start:])
    return "\n".join(kept)


def plain(text: str) -> str:
    """Folded text without tags, LaTeX, Markdown emphasis or quotes, and with single spaces."""
    if "<" in text:
        text = _without_tags(text)
    if "\\" in text:
        # One box marks the answer; several are so many statements.
        text = text.replace("\\boxed", " answer: " if text.count("\\boxed") == 1 else " choice: ")
        text = _LATEX.sub(lambda command: _LATEX_MEANS.get(command[0], " "), text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    text = _SPACES.sub(" ", _QUOTE.sub("", text.translate(_PUNCTUATION)))
    return _BLANK_LINES.sub("\n\n", text.replace(" \n", "\n").replace("\n ", "\n")).strip()


def _without_tags(text: str) -> str:
    closed = {tag[1] for tag in _CLOSING_TAG.finditer(text)}

    def replacement(tag: re.Match[str]) -> str:
        closing, name = tag.groups()
        if name in _ANSWER_TAGS:
            return _END_OF_ANSWER if closing else " final answer: "
        if name in ("br", "hr"):
            return "\n"
        if name not in closed:  # brackets round a placeholder or a code, or part of "x<y>z"
            return tag[0] if text[tag.start() - 1 : tag.start()].isalnum() else f"[{name}]"
        if not closing and (name in _LABEL_TAGS or (name == "s" and "v" in closed)):
            return f"\n{name}: "
        return "" if name in _INLINE_TAGS else "\n"

    return _TAG.sub(replacement, text)


def read_final(text: str, read: Callable[[str, bool], T]) -> T:
    """Applies `read` to the plain text after the last answer mark, or to all of it, saying if it is marked."""
    stop, passed = len(text), 0
    for start, end in reversed(deque(map(re.Match.span, _MARK.finditer(text)), maxlen=_MAX_MARKS)):
        lead = f"\n{text[max(0, start - 30) : start]}"
        if _NOT_A_MARK.search(lead):
            continue
        found = read(text[end:stop].rsplit(_END_OF_ANSWER, 1)[0].replace(_END_OF_ANSWER, "").strip(), True)
        # An empty "Final answer:" withdraws what went before. "Short answer:" and "Final decision:" do not.
        withdraws = lead.endswith(("\n", "final ")) and not text.startswith("final", start)
        if found or withdraws or passed == _MAX_EMPTY_MARKS:
            return found
        stop, passed = start, passed + 1
    return read(text[:stop].replace(_END_OF_ANSWER, "\n"), False)
