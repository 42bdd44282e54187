"""Waits for a slot within a provider's limit of concurrent calls."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from weakref import WeakValueDictionary

from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database, in_database_retrying
from meetingroom.lib.fairness import FairSemaphore
from meetingroom.lib.tasks import cancel_all
from rooms.actions.leases import Lease
from rooms.actions.slots import PLACE_KEPT, hold_slot, leave_slot
from rooms.actions.turns import Call, Opened, open_attempt

POLL_SECONDS = 0.2

# The database holds the limit across processes. These only make this one's turns wait fairly, without polling.
_semaphores: WeakValueDictionary[tuple[str, int], FairSemaphore] = WeakValueDictionary()


@asynccontextmanager
async def attempt_in_a_slot(lease: Lease, call: Call, *, on_wait: Callable[[], None]) -> AsyncIterator[Opened]:
    """Waits for a provider's slot and for budget, and yields the opened attempt."""
    semaphore = _semaphore_for(call.model.partition(":")[0], call.concurrency)
    if semaphore.locked():
        on_wait()
    async with semaphore.held_for(call.member):
        while not (opened := await in_database_retrying(open_attempt, lease, call)):
            on_wait()
            await asyncio.sleep(POLL_SECONDS)
        yield opened


@asynccontextmanager
async def slot_outside_a_turn(seat_id: int, member: int | None, provider: str, concurrency: int) -> AsyncIterator[None]:
    """Waits for a provider's slot, and holds it for a call that is not a turn."""

    async def keep_holding() -> None:
        while True:
            await asyncio.sleep(PLACE_KEPT.total_seconds() / 3)
            await in_database_retrying(hold_slot, seat_id, member, provider, concurrency)

    async with _semaphore_for(provider, concurrency).held_for(member):
        while not await in_database_retrying(hold_slot, seat_id, member, provider, concurrency):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        holding = asyncio.create_task(keep_holding())
        try:
            yield
        finally:
            await cancel_all([holding])
            with suppress(*DATABASE_DOWN):  # the place then lapses by itself
                await in_database(leave_slot, seat_id)


def _semaphore_for(provider: str, concurrency: int) -> FairSemaphore:
    return _semaphores.setdefault((provider, concurrency), FairSemaphore(concurrency))
