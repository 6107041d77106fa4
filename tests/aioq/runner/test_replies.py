"""Which of an endpoint's replies are answers. The shapes are those of the providers named."""

import pytest

from aioq.runner.endpoint.replies import read_reply
from tests.aioq.runner.mock_servers import error
from tests.support.chat_endpoint import completion


def choice(**fields):
    return {"choices": [{"index": 0, **fields}]}


FLAGGED = {"reasons": ["violence"], "flagged_input": "A clinic…", "provider_name": "OpenAI"}


@pytest.mark.parametrize(
    ("status", "body", "outcome", "text"),
    [
        (200, completion("b"), "answered", "b"),
        (200, completion("b", None) | {"error": None}, "answered", "b"),
        (200, completion("b", reasoning="a, or c"), "answered", "b"),
        (200, completion([{"type": "thinking", "text": "a"}, {"type": "text", "text": "b"}]), "answered", "b"),
        (200, completion(None, refusal="I cannot."), "answered", "I cannot."),
        (200, completion(None, "content_filter", refusal="I cannot."), "answered", "I cannot."),
        (200, completion(None, reasoning="b"), "reasoning-only", ""),
        (200, completion("\n", reasoning_content="b"), "reasoning-only", ""),
        (200, completion(None, "length", reasoning_content="b"), "cut-off", ""),
        (200, completion("b", "length"), "cut-off", "b"),
        (200, completion("b", None) | {"usage": {"completion_tokens": 50}}, "cut-off", "b"),
        (200, completion("b", "content_filter"), "filtered", "b"),
        (*error(400, "Blocked", code="content_filter"), "filtered", ""),
        (200, completion(None), "empty", ""),
        (200, completion("b", "error"), "failed", ""),
        (200, completion("b") | {"error": {"message": "Provider went away"}}, "failed", ""),
        (200, {"choices": []}, "failed", ""),
        (200, {"choices": [{"message": None}]}, "failed", ""),
        (200, "<html>", "failed", ""),
        (500, completion("b"), "failed", ""),
        # Together, TGI, and gateways to Anthropic and Cohere.
        *[(200, completion("b", reason), "answered", "b") for reason in ("eos", "eos_token", "end_turn", "COMPLETE")],
        *[(200, completion("b", reason), "unknown-finish", "b") for reason in ("tool_calls", "OTHER", ["stop"])],
        (200, completion("b", "MAX_TOKENS"), "cut-off", "b"),
        # Gemini.
        (200, completion("b", "content_filter: PROHIBITED_CONTENT"), "filtered", "b"),
        (200, choice(finish_reason="content_filter: OTHER"), "filtered", ""),
        (200, choice(finish_reason="length"), "cut-off", ""),
        (400, [error(400, "Blocked: PROHIBITED_CONTENT")[1]], "filtered", ""),
        # OpenAI, LiteLLM and DeepSeek.
        (*error(400, "Invalid prompt: we've limited access.", code="invalid_prompt"), "filtered", ""),
        (*error(400, "Rejected", code="content_policy_violation"), "filtered", ""),
        (*error(400, "litellm.ContentPolicyViolationError: rejected", code="400"), "filtered", ""),
        (*error(400, "Content Exists Risk"), "filtered", ""),
        (*error(400, "Could not finish because max_tokens or model output limit was reached."), "cut-off", ""),
        # OpenRouter.
        (*error(403, "This model requires moderation", code=403, metadata=FLAGGED), "filtered", ""),
        (*error(200, "This model requires moderation", code=403, metadata=FLAGGED), "filtered", ""),
        (*error(400, "Provider returned error", metadata={"raw": '{"code": "invalid_prompt"}'}), "filtered", ""),
        (200, choice(message={"content": "b"}, finish_reason="stop", native_finish_reason="SAFETY"), "filtered", "b"),
        (200, choice(message={"content": "b"}, error={"message": "Gone"}), "failed", ""),
        # A refusal that is not a filter's must never be scored, even with --accept-incomplete.
        (*error(403, "Key limit exceeded"), "failed", ""),
        (403, "<html>Blocked by your company's content filtering policy</html>", "failed", ""),
        (*error(400, "The filter is down", code="content_filter_error"), "failed", ""),
        (*error(500, "Oops", code="content_filter"), "failed", ""),
        (200, choice(text="b", finish_reason="stop"), "failed", ""),
        # SGLang, Gemma and gpt-oss.
        *[
            (200, completion(text), "reasoning-only", text)
            for text in ("<think>b", "<think>b</think>\n", "b</think>", "<|channel>thought b<channel|>", "analysisWe b")
        ],
        (200, completion("<think>a</think>b"), "answered", "<think>a</think>b"),
    ],
)
def test_how_a_reply_is_taken(status, body, outcome, text):
    reply = read_reply(status, body, max_tokens=50)
    assert (reply.outcome, reply.text) == (outcome, text)


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        (None, None),
        ({"prompt_tokens": "many", "completion_tokens": None}, None),
        ({"prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 800}}, {"promptTokens": 900}),
        ({"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}, {"promptTokens": 900}),
        (
            {"completion_tokens": 9, "completion_tokens_details": {"reasoning_tokens": 7}},
            {"completionTokens": 9, "reasoningTokens": 7},
        ),
    ],
)
def test_the_usage_that_is_kept(counts, usage):
    assert read_reply(200, completion("b") | {"usage": counts}, None).usage == usage
