"""Telling a model's answer from what an endpoint sent instead of one."""

from dataclasses import dataclass
from typing import Any, Literal

from aioq.formats.canonical import Document

Outcome = Literal["answered", "cut-off", "reasoning-only", "filtered", "empty", "failed"]
# The endpoint worked, yet the reply is not a whole answer.
INCOMPLETE = {
    "cut-off": "cut off by the token limit",
    "reasoning-only": "only reasoning, with no answer after it",
    "filtered": "withheld by the endpoint's content filter",
    "empty": "empty",
}
_AT_THE_LIMIT = ("length", "max_tokens", "model_length")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    text: str = ""
    fault: str = ""
    status: int | None = None
    # The response's body, as it came.
    raw: Any = None

    @property
    def cause(self) -> str:
        return INCOMPLETE.get(self.outcome, self.fault)


def read_reply(status: int, body: Any, max_tokens: int | None) -> Reply:
    match body:
        case {"error": {"code": "content_filter"}}:
            return Reply("filtered", status=status, raw=body)
        case {"choices": [{"message": dict(message)} as choice, *_]} if status == 200:
            finish = choice.get("finish_reason")
            if error := body.get("error") or choice.get("error"):
                fault = f"an error inside a 200: {_words(error)}"
            elif finish in _BROKEN_OFF:
                fault = f"the endpoint broke off the reply (finish_reason {finish})"
            else:
                text = _content(message.get("content")) or _content(message.get("refusal"))
                cut = finish in _AT_THE_LIMIT or (finish != "stop" and _used_up(body, max_tokens))
                return Reply(_outcome(message, text, finish, cut), text, status=status, raw=body)
        case {"error": error} if error and status == 200:
            fault = f"an error inside a 200: {_words(error)}"
        case _ if status == 200:
            fault = f"not a chat completion: {_words(body)}"
        case _:
            fault = f"HTTP {status}: {_words(body)}"
    return Reply("failed", fault=fault, status=status, raw=body)


def _outcome(message: Document, text: str, finish: object, cut: bool) -> Outcome:
    if cut:
        return "cut-off"
    if finish == "content_filter" and not message.get("refusal"):
        return "filtered"
    if text:
        return "answered"
    thought = any(value for key, value in message.items() if key.startswith(("reasoning", "thinking")))
    return "reasoning-only" if thought else "empty"


def _content(content: Any) -> str:
    """A string, or the text parts of a list. Its reasoning parts have another type."""
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict))
        wanted = (part for part in parts if part.get("type") in ("text", "output_text", "refusal"))
        content = "".join(str(part.get("text") or part.get("refusal") or "") for part in wanted)
    return content if isinstance(content, str) and content.strip() else ""


def _used_up(body: Document, max_tokens: int | None) -> bool:
    match body:
        case {"usage": {"completion_tokens": int(used)}} if max_tokens:
            return used >= max_tokens
    return False


def _words(error: Any) -> str:
    match error:
        case {"error": inner} | [inner] if inner and not (isinstance(inner, str) and "message" in error):
            return _words(inner)
        case {"message": words} | {"detail": words} | words:
            return " ".join(str(words)[:400].split()) or "(no message)"
