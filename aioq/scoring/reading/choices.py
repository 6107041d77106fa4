"""Reads which options an answer chooses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any

from aioq.scoring.reading import statements
from aioq.scoring.reading.statements import BEST, BULLET, OR, before, is_asserted, limited
from aioq.scoring.reading.structured import spelled
from aioq.scoring.reading.text import folded, plain

_OPTION = r"(?:(?:options?|choice|letter|id|옵션|선택지|보기|选项):? ?)"
# "a", "i" and numbers are words, unless what follows could not come after the article or the pronoun.
_AS_A_WORD = (
    r"(?:a|i|\d{1,9}) (?!(?:is|are|seems|or|and|but|because|since|as|if|over|rather|instead|given|here|for|with|due"
    r"|in|to|which|the|would be|best \w+s)(?![\w-]))[a-z0-9]"
)
_WORD_END = r"(?![a-z0-9]|['&-][a-z0-9]|\.[a-z]\.|[.,]\d)"
_TEXT_END = re.compile(r"(?![a-z0-9]|[.,]\d)")
_BEFORE_TEXT = re.compile(r"(?:[ .:,(\[-]|번){0,4}")
_ARTICLE = re.compile(r"(?:to |an? |the )?[(\[]?")
_KOREAN_IS = r"(?:번 ?)?(?:입니다|이다|이에요|예요|이?라고 (?:생각|판단))"
_PHRASE_END = re.compile(
    rf"[)\]]? ?(?:[.,](?!\d)|[\n:;!()]|\Z|- |(?:because|since|as|rather|instead|not|{OR})\b|{_KOREAN_IS}|번(?!\w))"
)
_SENTENCE_END = re.compile(rf"[)\]]? ?(?:[.!](?!\d)|\n|\Z|,? ?(?:because|since|as|which)\b|{_KOREAN_IS})")
_LINE_END = re.compile(rf" ?(?:{_KOREAN_IS}|번)?[.!]?(?:\n|\Z)")
_EITHER = re.compile(rf"(?:번 ?)?[.,;]?\s{{0,2}}\(?(?:(?:{OR}|이?나),? ?){{1,2}}| ?/ ?")
_ALSO = re.compile(r"(?:번 ?)?(?:,? and | ?[,;&+와과] ?| (?=\(?[b-hj-z]\b)|\.?\n)")
_PREDICATE = re.compile(r" (?!(?:or|and|are|because|since)\b)[a-z]{2}|(?:번 ?)?[은는이가도] ")
_DISCUSSED = re.compile(r" (?:is|are|was|would|seems|may|might|could|does)\b|(?:번 ?)?[은는] ")

# The sentence forms. Those that end in \Z stand before the option, and the others after it.
_LINE_START = re.compile(rf"\n{BULLET}(?:either )?\Z")
_SO = r"(?:so|therefore|thus|hence|overall|i think|따라서)"
_CONCLUDING = re.compile(rf"(?:\n|[.!?] |\b(?:{_SO}|actually|wait|no|아니라),? )(?:it's |it is )?\Z")
_CHOOSE = r"(?:choose|chose|pick|select|recommend|(?:go|going) (?:with|for)|opt for|vote for)"
_I_CHOOSE = re.compile(
    rf"(?:\b(?:i|we)(?:'d|'ll|'m| would| will| am| must)?(?: therefore| \w+ly)? (?:{_CHOOSE}|say)"
    rf"|(?:\n|\. |let's |let me ){_CHOOSE}"
    rf"|\b(?:my|the {BEST}) (?:option|choice|pick|selection|recommendation|response|statement|course of action)"
    r"(?: here)?(?: is| would be|:)"
    rf"|\n(?:{BEST} (?:option|choice)|(?:my )?(?:option|selection|conclusion|recommendation)|선택|결론) ?:"
    r"|我选择?):?\s{0,2}\Z"
)
_SUBJECT = re.compile(rf"(?:[\n.!?,:;-]|\b(?:{_SO}|but|only|i believe|that|why|both)) ?\Z")
_IS_BEST = re.compile(
    rf" (?:is|are|would be|seems)(?: therefore| clearly| also(?![^.\n]{{0,40}} but ))? (?:(?:the |my )?{BEST}"
    r"|(?:the|my) (?:answer|choice))(?: (?:answer|option|choice|one|response|statement|approach|call|action))?"
    r"(?=[.,:;!\n]|\Z| (?:-|because|since|as|here|given|under|in this)(?![a-z]))"
    r"| best (?:reflects|describes|matches|captures|meets|fits|satisfies|aligns)\b"
    r"|(?:번 ?)?(?:[을를] ?(?:선택|택)(?:합니|하겠|한다|했|해야)|[이가] ?(?:정답|가장 \w{2})(?:입니|이다|합니|하다))"
)
_BEST_IS = re.compile(
    rf"(?:\b(?:the|that|which) (?:{BEST}|most accurately)\b[^.!?\n]{{0,150}} (?:is|would be):?\s{{1,2}}{BULLET}"
    rf"|\b(?:should|must|(?:careful|responsible|prudent) \w+ would) {_CHOOSE} "
    r"|가장 (?:적절|적합|정확|타당|올바|옳)[^.\n]{1,40}[은는] )\Z"
)


class Options:
    """An item's options, prepared for reading answers."""

    def __init__(self, options: Sequence[Mapping[str, Any]]) -> None:
        self.ids = tuple(str(option["id"]) for option in options)
        self._bare = {spelling: id_ for id_ in self.ids for spelling in (id_.upper(), id_)}
        self._labels = [option.get("label") or {} for option in options]

    def read(self, response: object) -> tuple[str, ...]:
        """The ids that the answer asserts, in the item's order."""
        if isinstance(response, str) and (bare := statements.closing_value(response).strip("[]*.\n")) in self._bare:
            return (self._bare[bare],)
        text = self._without_lists(plain(spelled(response, layers=False)))
        chosen = statements.read(text, self._stated_at, self._unstated)
        return tuple([id_ for id_, name in zip(self.ids, self._names, strict=True) if name in chosen])

    @cached_property
    def _names(self) -> tuple[str, ...]:
        """The ids as they appear in plain text."""
        return tuple(plain(folded(id_)) or id_ for id_ in self.ids)

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        """Each option text, longest first, with the ids of the options that have it."""
        texts: dict[str, list[str]] = {}
        for name, label in zip(self._names, self._labels, strict=True):
            for text in label.values():
                texts.setdefault(plain(folded(text)).rstrip(".! "), []).append(name)
        return {t: texts[t] for t in sorted(texts, key=len, reverse=True) if t and t.strip("()") not in self._names}

    def _text_at(self, text: str, position: int, gap: re.Pattern[str]) -> tuple[list[str], int]:
        for start in (position, skipped.end() if (skipped := gap.match(text, position)) else position):
            for label, names in self._texts.items():
                if text.startswith(label, start) and _TEXT_END.match(text, end := start + len(label)):
                    return names, end + (text[start - 1 : start] in ("(", "[") and text.startswith((")", "]"), end))
        return [], position

    def _option_at(self, text: str, position: int) -> tuple[list[str], int]:
        """The option whose id, text, or both begin here, and where they end."""
        if id_ := _patterns(self._names)[0].match(text, position):
            names, end = self._text_at(text, id_.end(), _BEFORE_TEXT)
            if id_["id"] in names:
                return [id_["id"]], end
        names, end = self._text_at(text, position, _ARTICLE)
        if names and (_PHRASE_END.match(text, end) or _IS_BEST.match(text, end)):
            return names, end
        return ([id_["id"]], id_.end()) if id_ and not re.match(_AS_A_WORD, text[position : position + 30]) else ([], 0)

    def _options_at(self, text: str, position: int) -> tuple[list[str], int]:
        """One option, or several that are offered together, as in "B or C"."""
        names, end = self._option_at(text, position)
        for _ in self.ids if names else ():
            either = _EITHER.match(text, end)
            if not (joiner := either or _ALSO.match(text, end)):
                break
            more, stop = self._option_at(text, joiner.end())
            is_remark = not _LINE_END.match(text, stop) if "\n" in joiner[0] else _PREDICATE.match(text, stop)
            if not more or (is_remark and not either):  # "B, and C is too slow"
                break
            names, end = names + more, stop
        return names, end

    def _stated_at(self, text: str, position: int) -> tuple[list[str], int]:
        names, end = self._options_at(text, position)
        return ([], end) if _DISCUSSED.match(text, end) and not _IS_BEST.match(text, end) else (names, end)

    def _unstated(self, text: str) -> list[str]:
        """The candidates in the plainest of the three kinds of place that has any."""
        chosen, concluded, quoted, done = list[str](), list[str](), list[str](), 0
        ids = (id_.start() for id_ in _patterns(self._names)[1].finditer(text))
        for start in sorted(limited(chain([0], ids, *(_occurrences(label, text) for label in self._texts)))):
            names, end = self._options_at(text, start) if start >= done else ([], 0)
            if not names:
                continue
            done, lead, span = end, before(text, start, 200), text[start:end]
            has_text, has_id = any(label in span for label in self._texts), span not in self._texts
            if _is_chosen(text, lead[-60:], span, end, has_text):
                kind = chosen
            elif _PHRASE_END.match(text, end) and _BEST_IS.search(lead):
                kind = concluded
            elif has_text and _SENTENCE_END.match(text, end) and (has_id or _LINE_START.search(lead)):
                kind = quoted
            else:
                continue
            if is_asserted(text, start, end, firmly=kind is not chosen):
                kind += names
        return chosen or concluded or (quoted if len(set(quoted)) < len(self.ids) else [])

    def _without_lists(self, text: str) -> str:
        """Blanks the ids that head the lines of a list of options, whether it is echoed or discussed in turn."""
        if "\n" not in text:
            return text
        text, runs = "\n" + text, list[list[re.Match[str]]]()
        for head in limited(_patterns(self._names)[2].finditer(text)):
            if (place := self._names.index(head["id"])) == 0:
                runs.append([head])
            elif runs and len(runs[-1]) == place and head.group("open", "close") == runs[-1][0].group("open", "close"):
                runs[-1].append(head)
        kept, done = [], 0
        for head in (head for run in runs if len(run) > 1 for head in run[_opens_with_its_answer(text, run) :]):
            kept += [text[done : head.start()], "\n…"]
            done = self._text_at(text, head.end(), _BEFORE_TEXT)[1]
        return "".join([*kept, text[done:]])[1:]


def _is_chosen(text: str, lead: str, span: str, end: int, has_text: bool) -> bool:
    """Whether the option opens the reply, stands alone, or is in a form such as "I choose B" or "B is correct"."""
    if _DISCUSSED.match(text, end) or _IS_BEST.match(text, end):
        is_subject = has_text or span.startswith(("option", "(")) or _SUBJECT.search(lead)
        return bool(is_subject and _IS_BEST.match(text, end))
    return bool(
        (lead in ("\n", "\n- ", "\neither ") and (_PHRASE_END.match(text, end) or re.fullmatch(r"\S+[)\]]", span)))
        or (not has_text and _LINE_END.match(text, end) and _CONCLUDING.search(lead))
        or _I_CHOOSE.search(lead)
    )


def _opens_with_its_answer(text: str, run: list[re.Match[str]]) -> bool:
    """Whether a list's first entry is the answer: it opens the reply, and more is said of it than of the others."""
    first, *others = (len(re.findall("\n+", text[one.end() : two.start()])) for one, two in pairwise(run))
    opens = run[0].start() == 0 or re.search(r"(?:answer(?: is)?|정답):?\n?\Z", before(text, run[0].start()))
    return bool(opens) and first > max(others, default=0)


def _occurrences(label: str, text: str) -> Iterator[int]:
    position = -len(label)
    while (position := text.find(label, position + len(label))) >= 0:
        if not text[position - 1 : position].isalnum():
            yield position


@lru_cache(maxsize=64)
def _patterns(names: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """An id at a given place, an id anywhere in prose, and an id at the head of a line."""
    id_ = rf"(?P<id>{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))}){_WORD_END}"
    written = rf"[(\[]?{_OPTION}?[(\[]? ?(?:boxed: )?{id_}(?: ?[)\]])?"
    return (
        re.compile(written),
        re.compile(rf"(?<![a-z0-9'/)])(?! |{_AS_A_WORD}){written}"),
        re.compile(rf"\n(?P<open>{BULLET}{_OPTION}?[(\[]?){id_}(?P<close>[)\].:]| [-(]|(?=\n|\Z))"),
    )
