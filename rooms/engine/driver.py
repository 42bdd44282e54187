"""The one driver of a session: under its lease, it runs the turns that are due until there are none."""

import asyncio
import logging
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils import timezone
from structlog.contextvars import bind_contextvars

from meetingroom.lib.database import in_database, patiently
from meetingroom.lib.outages import DATABASE_DOWN
from meetingroom.lib.tasks import cancel_all
from personas.providers.client import Client
from rooms.actions.failures import record_crash
from rooms.actions.leases import Lease, LeaseLost, claim, look, release, renew
from rooms.engine.turn import TurnRunner
from rooms.live.channel import Follower
from rooms.live.frames import Audience, Frame
from rooms.live.hub import hub
from rooms.models import Status
from rooms.protocol.steps import Turn
from rooms.record import Record

RENEW_SECONDS = 3
logger = logging.getLogger(__name__)


async def advance(session_id: UUID) -> None:
    """Runs the session until it must wait or ends. Does nothing if another driver has it."""
    claiming = asyncio.ensure_future(in_database(claim, session_id))
    try:
        lease = await asyncio.shield(claiming)
    except asyncio.CancelledError:
        if lease := await claiming:  # a claim cannot be called off, and its lease would hold the session up
            await in_database(release, lease)
        raise
    if lease:
        await drive(lease)


async def drive(lease: Lease, *, through_pauses: bool = False) -> None:
    bind_contextvars(session=lease.session_id)
    logger.info("Driving the session.")
    try:
        await _Driver(lease, through_pauses).run()
    except LeaseLost:
        logger.info("Another driver has the session now, or it was deleted.")
    except Exception:
        logger.exception("The session's driver crashed.")
        with suppress(LeaseLost):
            await patiently(record_crash, lease)
    finally:
        with suppress(*DATABASE_DOWN):  # the lease then runs out by itself
            await in_database(release, lease)


class _Driver:
    def __init__(self, lease: Lease, through_pauses: bool) -> None:
        self._lease = lease
        self._through_pauses = through_pauses
        self._steered = asyncio.Event()
        self._turns: dict[tuple[Turn, str], asyncio.Task[None]] = {}  # by the turn and the model that takes it
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self) -> None:
        session = (await patiently(look, self._lease)).session
        with hub.joined(session.pk, session.last_seq, Follower(Audience.DRIVER, self._notice)) as channel:
            async with Client() as client:
                try:
                    await self._run_turns(TurnRunner(self._lease, channel, client))
                finally:
                    await cancel_all(self._tasks)

    async def _run_turns(self, runner: TurnRunner) -> None:
        self._tasks.add(asyncio.create_task(self._keep_lease()))
        while True:
            self._steered.clear()
            now = await patiently(look, self._lease)
            session, record = now.session, now.record
            if session.status == Status.FINISHED:
                return
            next_retry = self._start_and_cancel_turns(runner, record, may_start=session.status == Status.RUNNING)
            if session.status != Status.RUNNING and not self._turns and not self._through_pauses:
                return
            await self._wait_for_a_change(next_retry)

    def _start_and_cancel_turns(self, runner: TurnRunner, record: Record, *, may_start: bool) -> float | None:
        """Returns the seconds until a failed turn may be tried again."""
        due = {(turn, record.seats[turn.seat.id].model): turn for turn in record.due}
        for key in self._turns.keys() - due.keys():
            self._turns.pop(key).cancel()
        waits = []
        for key, turn in due.items():
            if key in self._turns or not may_start:
                continue
            retry_at, now = record.seats[turn.seat.id].retry_at, timezone.now()
            if retry_at and retry_at > now:
                waits.append((retry_at - now).total_seconds())
            else:
                self._turns[key] = asyncio.create_task(runner.take(turn, record))
                self._tasks.add(self._turns[key])
        return min(waits, default=None)

    async def _wait_for_a_change(self, seconds: float | None) -> None:
        steered = asyncio.create_task(self._steered.wait())
        try:
            await asyncio.wait([steered, *self._tasks], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            steered.cancel()
        # Only here, before the record is read again: a turn that is forgotten later could be started twice.
        self._turns = {key: task for key, task in self._turns.items() if not task.done()}
        for task in [task for task in self._tasks if task.done()]:
            self._tasks.remove(task)
            if not task.cancelled():
                task.result()

    def _notice(self, event: Frame) -> None:
        if event.type.startswith(("session.", "seat.")):
            self._steered.set()

    async def _keep_lease(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            await patiently(renew, self._lease)
