"""Takes a model's reasoning off its reply. The runner and the reader share this one idea of reasoning."""

import re

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad|reflection|analysis)"
_TAG_END = r"(?:\s[^<>]{0,80})?(?<!/)(?:>|＞|&gt;)"
# Each marker is given without its first character, which `_MARKER` matches first in order to skip through prose.
_OPENING = (
    rf"{_TAG}{_TAG_END}",
    r"(?<=[\[◁])think[\]▷]",  # Mistral, Kimi
    r"\|channel>thought|unused94>",  # Gemma
    r"\|channel\|>analysis",  # gpt-oss
    r"\|(?:begin_of_thought|start_thinking)\|>",  # OpenThinker, Command
)
_CLOSING = (
    rf"[/／] ?{_TAG}{_TAG_END}",
    r"(?<=[\[◁])/think[\]▷]",
    r"channel\|>|unused95>",
    r"\|channel\|>final(?:<\|message\|>)?",
    r"\|(?:end_of_thought|end_thinking)\|>",
)
_MARKER = re.compile(rf"[<＜&\[◁](?i:(?:(?<=&)lt;|(?<!&))(?:{'|'.join(_OPENING)}|(?P<closing>{'|'.join(_CLOSING)})))")
# Where a server strips the markers, the channel's name is left glued to the text: "analysisWe need…assistantfinalB".
_BARE_ANALYSIS = re.compile(r"\s*analysis(?=[^\sa-z:,.])")
_BARE_THOUGHT = re.compile(r"\s*thought(?![a-z :,.])")


def without_reasoning(text: str) -> str:
    """The text less its blocks of reasoning, what precedes a lone closing marker, and what follows an unclosed one.

    The rest is unchanged, so a reply that was only reasoning comes back blank.
    """
    text = text.replace("assistantfinal", "</think>")
    if leaked := _BARE_THOUGHT.match(text):
        text = text[leaked.end() :]
    kept: list[str] = []
    start = None if _BARE_ANALYSIS.match(text) else 0  # None while inside a block
    for marker in _MARKER.finditer(text):
        if marker["closing"]:
            if start is not None:  # The chat template opened this block before the reply began.
                kept.clear()
            start = marker.end()
        elif start is not None:
            kept.append(text[start : marker.start()])
            start = None
    return "\n".join(filter(None, kept if start is None else [*kept, text[start:]]))
