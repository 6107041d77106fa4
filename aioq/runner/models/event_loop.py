"""Running coroutines from plain code, also where a loop is running already, as in a notebook."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


class Interrupted(Exception):
    """Carries a KeyboardInterrupt out of a coroutine, where the real one would end the loop."""


@cache
def _loop(process_id: int) -> asyncio.AbstractEventLoop:
    """One for all runs of a process, since an SDK's async client keeps connections that belong to its first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="aioq", daemon=True).start()
    return loop


def wait_for(coroutine: Coroutine[Any, Any, Result]) -> Result:
    future = asyncio.run_coroutine_threadsafe(coroutine, _loop(os.getpid()))
    try:
        return future.result()
    except Interrupted:
        raise KeyboardInterrupt from None
    finally:
        future.cancel()


async def together(*coroutines: Coroutine[Any, Any, Any]) -> None:
    """The first that raises ends the others."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
