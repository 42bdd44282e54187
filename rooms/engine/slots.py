"""A provider's limit of concurrent calls."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from meetingroom.lib.database import patiently
from rooms.actions.leases import Lease
from rooms.actions.turns import Opened, open_attempt
from rooms.protocol.steps import Turn

POLL_SECONDS = 0.2

# The database holds the limit across processes. These only make this one's turns wait in order, without polling.
_lines: WeakValueDictionary[tuple[str, int], asyncio.Semaphore] = WeakValueDictionary()


@asynccontextmanager
async def attempt_in_a_slot(
    lease: Lease, turn: Turn, *, model: str, concurrency: int, on_wait: Callable[[], None]
) -> AsyncIterator[Opened]:
    line = _lines.setdefault((model.partition(":")[0], concurrency), asyncio.Semaphore(concurrency))
    if line.locked():
        on_wait()
    async with line:
        while not (opened := await patiently(open_attempt, lease, turn, model=model, concurrency=concurrency)):
            on_wait()
            await asyncio.sleep(POLL_SECONDS)
        yield opened
