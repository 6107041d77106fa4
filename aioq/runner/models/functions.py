"""Asking a model that is a Python function from prompt to reply."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from typing import Any

from aioq.runner.models.event_loop import Interrupted
from aioq.runner.reply import Reply, outcome_of
from aioq.runner.settings import ModelSettings

ModelFunction = Callable[[str], str | Awaitable[str | None] | None]


def is_async(function: ModelFunction) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


class FunctionModel:
    """A `Model`. A function that raises has given no reply, so its item is missing and is asked again on resuming."""

    def __init__(self, function: ModelFunction, settings: ModelSettings) -> None:
        self.function, self._threads = function, ThreadPoolExecutor(settings.concurrency)
        # As the user declared it. The function is sent the prompt alone.
        self.parameters: dict[str, Any] = {"max_tokens": settings.max_tokens}
        self.first_error: BaseException | None = None

    async def probe(self, context: str | None = None) -> None:
        """A function is called with items only."""

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def ask(self, prompt: str) -> Reply:
        began = time.monotonic()
        try:
            reply = _reply(await self._call(prompt))
        except KeyboardInterrupt:
            raise Interrupted from None
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            self.first_error = self.first_error or error
            # An SDK's error can quote its key, and the fault goes into the run folder and its exports.
            reply = Reply("failed", fault=f"the function raised {type(error).__name__}")
        return replace(reply, seconds=round(time.monotonic() - began, 3))

    async def _call(self, prompt: str) -> object:
        if is_async(self.function):
            value = self.function(prompt)
        else:
            value = await asyncio.wrap_future(self._threads.submit(copy_context().run, self._call_plain, prompt))
        return await value if inspect.isawaitable(value) else value

    def _call_plain(self, prompt: str) -> Any:
        try:
            return self.function(prompt)
        except StopIteration as error:
            # asyncio cannot carry this one out of a thread, and would wait for ever.
            raise RuntimeError("StopIteration") from error


def _reply(value: object) -> Reply:
    if not isinstance(value, str):
        return Reply("failed", fault=f"the function returned {type(value).__name__}, and not the reply's text")
    return Reply(outcome_of(text := _storable(value)), text)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
