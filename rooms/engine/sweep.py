"""The engine of one process: it finds the sessions that are due and have no driver, and drives them on its loop."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database
from rooms.actions.absences import halt_for_absent_people
from rooms.actions.callers import stop_forsaken_sessions
from rooms.actions.leases import due_sessions
from rooms.actions.queue import admit_queued
from rooms.engine.driver import advance
from rooms.signals import work_due

SWEEP_SECONDS = 2
logger = logging.getLogger(__name__)


class Engine:
    def __init__(self, offer: Callable[[UUID], None] | None = None) -> None:
        """In a cluster, `offer` sends a session to whichever worker is next."""
        self._offer = offer
        self._offered: dict[UUID, float] = {}  # and when
        self._drivers: dict[UUID, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()
        self._stopped = False

    @property
    def load(self) -> int:
        return len(self._drivers)

    async def run(self) -> None:
        """Sweeps for due sessions until it is cancelled, and then hands its sessions back."""
        loop = asyncio.get_running_loop()

        def wake(**_: object) -> None:
            loop.call_soon_threadsafe(self._woken.set)

        work_due.connect(wake)
        looking = asyncio.create_task(_look_for_the_absent())
        try:
            while True:
                self._woken.clear()
                with suppress(*DATABASE_DOWN):
                    self._dispatch(await in_database(_sweep), loop.time())
                with suppress(TimeoutError):
                    async with asyncio.timeout(SWEEP_SECONDS):
                        await self._woken.wait()
        finally:
            work_due.disconnect(wake)
            looking.cancel()
            await self._hand_back()

    def take(self, session_id: UUID) -> None:
        """Starts driving the session in this process, unless it is doing so already or has stopped."""
        if session_id not in self._drivers and not self._stopped:
            self._drivers[session_id] = asyncio.create_task(self._drive(session_id))

    def _dispatch(self, due: list[UUID], now: float) -> None:
        offered, self._offered = self._offered, {}
        for session_id in due:
            since = self._offered[session_id] = offered.get(session_id, now)
            if self._offer and session_id not in offered:
                self._offer(session_id)
            elif not self._offer or now - since >= SWEEP_SECONDS:  # Redis lost the offer, or a frozen worker has it
                self.take(session_id)

    async def _drive(self, session_id: UUID) -> None:
        try:
            await advance(session_id)
            self._woken.set()  # it may have been resumed just as its driver left
        except DATABASE_DOWN:
            pass  # it stays due
        except Exception:
            logger.exception("Could not take the session up.", extra={"session": session_id})
        finally:
            del self._drivers[session_id]

    async def _hand_back(self) -> None:
        self._stopped, drivers = True, dict(self._drivers)
        for driver in drivers.values():
            driver.cancel()
        await asyncio.gather(*drivers.values(), return_exceptions=True)
        if self._offer:
            for session_id in drivers:
                self._offer(session_id)


def _sweep() -> list[UUID]:
    admit_queued()
    return due_sessions()


async def _look_for_the_absent() -> None:
    """Apart from the sweep, which every start and every end wakes."""
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        try:
            await in_database(stop_forsaken_sessions)
            await in_database(halt_for_absent_people)
        except DATABASE_DOWN:
            pass
        except Exception:
            logger.exception("Could not look for the sessions that wait for nobody.")
