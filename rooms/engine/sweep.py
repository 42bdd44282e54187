"""The embedded engine: finds the sessions that are due and have no driver, and drives them on this event loop."""

import asyncio
import logging
from contextlib import suppress
from uuid import UUID

from django.db import Error

from meetingroom.lib.database import in_database
from rooms.actions.leases import due_sessions
from rooms.actions.queue import admit_queued
from rooms.engine.driver import advance
from rooms.signals import work_due

SWEEP_SECONDS = 2
logger = logging.getLogger(__name__)


async def run_engine() -> None:
    """Runs until it is cancelled, and then hands its sessions back."""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    drivers: dict[UUID, asyncio.Task[None]] = {}

    def wake(**_: object) -> None:
        loop.call_soon_threadsafe(woken.set)

    async def drive(session_id: UUID) -> None:
        try:
            await advance(session_id)
        except Error:
            logger.exception("Session %s lost the database; a later sweep takes it up again.", session_id)
        else:
            woken.set()  # it may have been resumed just as its driver left
        finally:
            del drivers[session_id]

    work_due.connect(wake)
    try:
        while True:
            woken.clear()
            for session_id in await _sweep():
                if session_id not in drivers:
                    drivers[session_id] = asyncio.create_task(drive(session_id))
            with suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_SECONDS):
                    await woken.wait()
    finally:
        work_due.disconnect(wake)
        for driver in drivers.values():
            driver.cancel()
        await asyncio.gather(*drivers.values(), return_exceptions=True)


async def _sweep() -> list[UUID]:
    try:
        await in_database(admit_queued)
        return await in_database(due_sessions)
    except Error:
        logger.exception("Could not look for sessions to run; trying again.")
        return []
