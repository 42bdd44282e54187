"""Helpers for asyncio tasks and locks."""

import asyncio
from collections.abc import Collection, Coroutine, Hashable
from typing import Any
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()


async def until_one_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Runs the coroutines until the first ends, and then cancels the others. Raises what that one raised."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await cancel_all(tasks)


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancels the tasks, and waits for them to end.

    It cancels repeatedly: before Python 3.12, `wait_for` swallows a cancellation that meets its result.
    """
    while pending := [task for task in tasks if not task.done()]:
        for task in pending:
            task.cancel()
        await asyncio.wait(pending, timeout=1)
    for task in tasks:
        if not task.cancelled():
            task.exception()  # what fails on its way out need not be reported


def lock_for(name: Hashable) -> asyncio.Lock:
    """Returns the lock of that name for the running loop, since a lock cannot be shared between loops."""
    return _locks.setdefault((asyncio.get_running_loop(), name), asyncio.Lock())
