"""Telling a model's answer from what an endpoint sent instead of one."""

import re
from typing import Any

from aioq.formats.canonical import Document
from aioq.runner.reply import Outcome, Reply, Usage, outcome_of

# Finish reasons, in lower case. Gateways pass on those of the provider behind them.
_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")
_AT_THE_LIMIT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BROKEN_OFF = ("error", "abort", "timeout", "network_error", "insufficient_system_resource")
_FILTERED = re.compile(r"content.filter|safety|recitation|prohibited|blocklist|spii|guardrail|sensitive|refusal")

# In the code or the message of an error.
_BLOCKED = re.compile(
    r"\b(?:content_filter|invalid_prompt|moderation_blocked|prohibited_content|data_inspection_failed)\b"
    r"|content.?policy.?violation|content management policy|content filtering policy|content exists risk"
    r"|(?:input|prompt) was flagged",
    re.IGNORECASE,
)
_OUT_OF_TOKENS = "model output limit was reached"
_FATAL_STATUSES = (401, 402, 404)


def read_reply(status: int, body: Any, max_tokens: int | None) -> Reply:
    match body:
        case {"error": error} if error and status == 200:
            return _read_error(status, error, body)
        case {"choices": [dict(choice), *_]} if status == 200:
            if error := choice.get("error"):
                return _read_error(status, error, body)
            if isinstance(choice.get("message"), dict) or (choice.get("finish_reason") and "text" not in choice):
                return _read_choice(choice, body, max_tokens)
    if status == 200:
        return Reply("failed", fault=f"not a chat completion: {_words(body)}", status=status, raw=body)
    return _read_error(status, body, body)


def _read_error(status: int, error: Any, body: Any) -> Reply:
    words = _words(error)
    if status in (200, 400, 403, 422, 451):
        if _is_blocked(_innermost(error)):
            return Reply("filtered", fault=words, status=status, raw=body)
        if _OUT_OF_TOKENS in words:
            return Reply("cut-off", status=status, raw=body)
    fault = f"an error inside a 200: {words}" if status == 200 else f"HTTP {status}: {words}"
    return Reply("failed", fault=fault, status=status, raw=body, fatal=status in _FATAL_STATUSES)


def _is_blocked(error: Any) -> bool:
    """A proxy's page or a refused key is a 403 too, so the error itself has to say that a filter acted."""
    match error:
        case {"metadata": {"flagged_input": _}}:
            return True
        case {"metadata": {"raw": str(upstream)}} if _BLOCKED.search(upstream):
            return True
        case dict():
            return bool(_BLOCKED.search(f"{error.get('code')} {error.get('type')} {_words(error)}"))
    return False


def _read_choice(choice: Document, body: Document, max_tokens: int | None) -> Reply:
    message = choice["message"] if isinstance(choice.get("message"), dict) else {}
    text = _content(message.get("content")) or _content(message.get("refusal"))
    usage = _usage(body.get("usage"))
    # OpenRouter gives the provider's own reason beside its translation, which can be "stop" for any of them.
    finish, native = (str(choice.get(key) or "").lower() for key in ("finish_reason", "native_finish_reason"))
    used_up = finish != "stop" and usage and max_tokens and usage.get("completionTokens", 0) >= max_tokens
    outcome: Outcome
    fault = ""
    if finish in _BROKEN_OFF:
        outcome, text, fault = "failed", "", f"the endpoint broke off the reply (finish_reason {finish})"
    elif finish in _AT_THE_LIMIT or native in _AT_THE_LIMIT or used_up:
        outcome = "cut-off"
    elif _FILTERED.search(f"{finish} {native}"):
        outcome = "answered" if _content(message.get("refusal")) else "filtered"
    elif finish not in _FINISHED:
        outcome, fault = "unknown-finish", f"finish_reason {_words(finish)}"
    elif not text and any(value for key, value in message.items() if key.startswith(("reasoning", "thinking"))):
        outcome = "reasoning-only"
    else:
        outcome = outcome_of(text)
    return Reply(outcome, text, fault, 200, body, usage)


def _content(content: Any) -> str:
    """A string, or the text parts of a list. Its reasoning parts have another type."""
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict))
        wanted = (part for part in parts if part.get("type") in ("text", "output_text", "refusal"))
        content = "".join(str(part.get("text") or part.get("refusal") or "") for part in wanted)
    return content if isinstance(content, str) and content.strip() else ""


def _usage(counts: Any) -> Usage | None:
    usage: Usage = {}
    match counts:
        # Some gateways leave the cached tokens out of the prompt's.
        case {"prompt_tokens": int(new), "prompt_tokens_details": {"cached_tokens": int(cached)}} if cached > new:
            usage["promptTokens"] = new + cached
        case {"prompt_tokens": int(tokens)}:
            usage["promptTokens"] = tokens
    match counts:
        case {"completion_tokens": int(tokens)}:
            usage["completionTokens"] = tokens
    match counts:
        case {"completion_tokens_details": {"reasoning_tokens": int(tokens)}}:
            usage["reasoningTokens"] = tokens
    return usage or None


def _innermost(error: Any) -> Any:
    match error:
        case {"error": inner} | [inner] if inner and not (isinstance(inner, str) and "message" in error):
            return _innermost(inner)
    return error


def _words(error: Any) -> str:
    match _innermost(error):
        case {"message": words} | {"detail": words} | words:
            return " ".join(str(words)[:400].split()) or "(no message)"
