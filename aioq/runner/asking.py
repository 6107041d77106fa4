"""Putting many prompts to a model. Nothing here knows of registries, run folders or the terminal."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from aioq.runner.reply import Reply

Key = TypeVar("Key")
FAILURES_IN_A_ROW = 8


class Model(Protocol):
    async def ask(self, prompt: str) -> Reply:
        """A fault is returned as a `failed` reply, and never raised."""


async def ask_all(
    model: Model, prompts: Iterable[tuple[Key, str]], concurrency: int, on_reply: Callable[[Key, Reply], None]
) -> None:
    """Hands over each reply as it comes. Once the model keeps failing, the other prompts are left unasked."""
    queue, failures, hopeless = iter(prompts), 0, False

    async def work() -> None:
        nonlocal failures, hopeless
        while not hopeless and failures < FAILURES_IN_A_ROW and (entry := next(queue, None)):
            key, prompt = entry
            reply = await model.ask(prompt)
            on_reply(key, reply)
            failures = failures + 1 if reply.outcome == "failed" else 0
            hopeless |= reply.fatal

    await asyncio.gather(*(work() for _ in range(concurrency)))
