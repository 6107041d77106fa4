"""Putting many prompts to models. Nothing here knows of registries, run folders or the terminal."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from aioq.runner.models.event_loop import together
from aioq.runner.reply import Reply

Key = TypeVar("Key")
FAILURES_IN_A_ROW = 8


class Model(Protocol):
    @property
    def parameters(self) -> dict[str, Any]:
        """What is saved with each reply."""

    async def probe(self, context: str | None = None) -> None:
        """Raises if the model cannot be asked."""

    async def ask(self, prompt: str) -> Reply:
        """A fault is returned as a `failed` reply, and never raised."""

    async def close(self) -> None: ...


async def ask_all(
    questions: Iterable[tuple[Key, Model, str]], concurrency: int, on_reply: Callable[[Key, Reply], None]
) -> None:
    """Hands over each reply as it comes. Once a model keeps failing, the other prompts are left unasked."""
    queue, failures, hopeless = iter(questions), 0, False

    async def work() -> None:
        nonlocal failures, hopeless
        while not hopeless and failures < FAILURES_IN_A_ROW and (question := next(queue, None)):
            key, model, prompt = question
            reply = await model.ask(prompt)
            on_reply(key, reply)
            failures = failures + 1 if reply.outcome == "failed" else 0
            hopeless |= reply.fatal

    await together(*(work() for _ in range(concurrency)))
