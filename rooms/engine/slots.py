"""A provider's limit of concurrent calls."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from meetingroom.lib.database import patiently
from rooms.actions.leases import Lease
from rooms.actions.turns import Call, Opened, open_attempt

POLL_SECONDS = 0.2

# The database holds the limit across processes. These only make this one's turns wait in order, without polling.
_lines: WeakValueDictionary[tuple[str, int], asyncio.Semaphore] = WeakValueDictionary()


@asynccontextmanager
async def attempt_in_a_slot(lease: Lease, call: Call, *, on_wait: Callable[[], None]) -> AsyncIterator[Opened]:
    line = _lines.setdefault((call.model.partition(":")[0], call.concurrency), asyncio.Semaphore(call.concurrency))
    if line.locked():
        on_wait()
    async with line:
        while not (opened := await patiently(open_attempt, lease, call)):
            on_wait()
            await asyncio.sleep(POLL_SECONDS)
        yield opened
