"""What came of asking a model once, whichever way it was asked."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from aioq.scoring.reading.reasoning import without_reasoning

Outcome = Literal["answered", "cut-off", "reasoning-only", "filtered", "empty", "unknown-finish", "failed"]
# The model was reached, yet the reply is not known to be a whole answer.
INCOMPLETE = {
    "cut-off": "cut off by the token limit",
    "reasoning-only": "only reasoning, with no answer after it",
    "filtered": "withheld by the endpoint's content filter",
    "empty": "empty",
    "unknown-finish": "ended for a reason that is not known to mean an answer",
}


class Usage(TypedDict, total=False):
    """The counts that the endpoint gave. Reasoning tokens are usually a part of the completion's."""

    promptTokens: int
    completionTokens: int
    reasoningTokens: int


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    text: str = ""
    fault: str = ""
    status: int | None = None
    # The response's body, as it came.
    raw: Any = None
    usage: Usage | None = None
    # Of the request that gave this reply, without earlier tries and the waits between them.
    seconds: float | None = None
    # Every other request would fail too, as when the key or the model is gone.
    fatal: bool = False

    @property
    def cause(self) -> str:
        return ": ".join(filter(None, (INCOMPLETE.get(self.outcome), self.fault)))


def outcome_of(text: str) -> Outcome:
    """For a text that the model ended by itself."""
    if without_reasoning(text).strip():
        return "answered"
    return "reasoning-only" if text.strip() else "empty"
