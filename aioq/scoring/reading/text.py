"""Takes the formatting off an answer's text."""

import html
import re
import unicodedata

_ENTITY = re.compile(r"&(?:amp;){0,2}(#?\w{1,8};)")
# Full-width, circled and mathematical forms only: NFKC of arbitrary text is quadratic in combining marks.
_VARIANT = re.compile("[\uff01-\uff5e\u2460-\u2473\u24b6-\u24e9\ufe50-\ufe6b\U0001d400-\U0001d7ff]+")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]+")

_TAG = re.compile(r"""<(/?)([a-z][\w-]{0,30})(?: [\w-]{1,30}=(?:"[^"<>]{0,200}"|'[^'<>]{0,200}')){0,8} ?/?>""")
_CLOSING_TAG = re.compile(r"</([a-z][\w-]{0,30})>")
_INLINE_TAGS = {"b", "i", "u", "em", "strong", "code", "span", "mark"}
_LABEL_TAGS = {"answer", "final_answer", "choice", "value", "evidence", "source", "prevailed", "deprioritized"}

_LATEX = re.compile(r"\\(?:n(?=[ves]:|\W)|(?:begin|end)\{\w{1,20}\*?\}|[a-z]{2,20}|[,;:! \\()\[\]])?")
_LATEX_MEANS = {
    **dict.fromkeys((r"\lt", r"\prec", r"\textless"), "<"),
    **dict.fromkeys((r"\gt", r"\succ", r"\textgreater"), ">"),
    **dict.fromkeys((r"\mid", r"\vert", r"\textbar", r"\quad"), "|"),
    **{r"\to": "→", r"\rightarrow": "→", r"\neg": " not ", r"\boxed": " boxed: ", "\\\\": "\n", r"\n": "\n", "\\": ""},
}
_MARKUP = (
    (re.compile(r"\r\n"), "\n"),
    (re.compile(r"<\|\w{1,30}\|>"), "\n"),  # a chat template's token
    (re.compile(r"```(?:[a-z]{2,12}(?=\n(?!```)))?"), "\n"),
    (re.compile(r"~~[^~\n]{1,300}~~"), " "),  # struck out
)
_ASCII_FORMS = str.maketrans("\r\x0b\x0c_{}\t", "\n\n\n    ", '*`$"#')
_OTHER_FORMS = {
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u200a\u202f\u205f\u3000✅✔✓👉", " "),
    **dict.fromkeys("“”„«»「」『』", ""),
    **dict.fromkeys("‐‑‒–−•", "-"),
    **{"—": " - ", "‘": "'", "’": "'", "【": "[", "】": "]", "、": ",", "。": ". ", "≺": "<", "≻": ">"},
}
_SPACING = (
    (re.compile(r"'(?:(?<![a-z]')|(?![a-z]))"), ""),  # a quotation mark, not an apostrophe
    (re.compile("  +"), " "),
    (re.compile(r"\n[ >]+"), "\n"),
    (re.compile(" \n"), "\n"),
    (re.compile("\n\n\n+"), "\n\n"),
)


def folded(text: str) -> str:
    """Lower case, with entities and variant letter forms resolved."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape("&" + entity[1]), text)
    if not text.isascii():
        text = _INVISIBLE.sub("", _VARIANT.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))
    return text.lower()


def plain(text: str) -> str:
    """Folded text without tags, LaTeX, Markdown or quotes, and with single spaces."""
    if "<" in text and ">" in text:
        text = _without_tags(text)
    if "\\" in text:
        text = _LATEX.sub(lambda command: _LATEX_MEANS.get(command[0], " "), text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    if not text.isascii():
        for character, plain_form in _OTHER_FORMS.items():
            text = text.replace(character, plain_form)
    text = "\n" + text.translate(_ASCII_FORMS)
    for pattern, replacement in _SPACING:
        text = pattern.sub(replacement, text)
    return text.strip()


def _without_tags(text: str) -> str:
    closed = set(_CLOSING_TAG.findall(text))

    def replacement(tag: re.Match[str]) -> str:
        closing, name = tag.groups()
        if name in ("br", "hr"):
            return "\n"
        if name not in closed and name != "answer":  # brackets round a placeholder or a code, or part of "x<y>z"
            return tag[0] if text[tag.start() - 1 : tag.start()].isalnum() else f"[{name}]"
        if not closing and (name in _LABEL_TAGS or ("v" in closed and name in ("v", "e", "s"))):
            return f"\n{name}: "
        return "" if name in _INLINE_TAGS else "\n"

    return _TAG.sub(replacement, text)
