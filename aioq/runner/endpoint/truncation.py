"""Noticing that a server dropped a part of a prompt. Ollama does so with no error, and only its usage tells."""

import re
from dataclasses import replace

from aioq.runner.reply import Reply

# A lower count is a stand-in, as from a gateway that does not count: no model's window is so small.
_SMALLEST_WINDOW = 250
_FAULT = "the endpoint cut the prompt"
_WORD = re.compile(r"\S{3,}")
# It goes before a prompt, where a prefix cache cannot take it off the count.
PADDING = (
    "This opening paragraph only makes the message longer, which shows whether the server keeps all of it. "
    "Nothing in these sentences needs any reply, so please pass over them and follow the last line below.\n\n"
)
ADVICE = (
    "Raise the server's context length (Ollama: OLLAMA_CONTEXT_LENGTH), or shorten --context or --system. "
    "It must hold them, about 1,500 tokens for an item, and the reply."
)


def counted_tokens(reply: Reply) -> int | None:
    tokens = (reply.usage or {}).get("promptTokens", 0)
    return tokens if tokens >= _SMALLEST_WINDOW else None


def checked(reply: Reply, sent: str) -> Reply:
    """In any tokenizer a word is one token at least. A fifth is left for the odd exception."""
    tokens = counted_tokens(reply)
    return as_truncated(reply, tokens) if tokens and tokens < len(_WORD.findall(sent)) * 0.8 else reply


def as_truncated(reply: Reply, tokens: int) -> Reply:
    fault = f"{_FAULT} to {tokens:,} tokens, so the model did not see all of it"
    return replace(reply, outcome="failed", text="", fault=fault)


def is_truncated(reply: Reply) -> bool:
    return reply.fault.startswith(_FAULT)
