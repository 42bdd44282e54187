"""Drives one session: under its lease, it runs the turns that are due until there are none."""

import asyncio
import logging
from collections.abc import Hashable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils import timezone

from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database, in_database_retrying
from meetingroom.lib.logs import SESSION
from meetingroom.lib.tasks import cancel_all, lock_for
from personas.providers.client import Client
from rooms.actions.budget import run_out_of_time, seconds_left
from rooms.actions.failures import halt_if_running
from rooms.actions.leases import Lease, LeaseLost, Snapshot, claim, read_snapshot, release
from rooms.engine.renewal import keep_renewing
from rooms.engine.turn import TurnRunner
from rooms.live.channel import Follower
from rooms.live.frames import Audience, Frame
from rooms.live.hub import hub
from rooms.models import MODEL
from rooms.types import events
from rooms.types.states import Status

CRASHED = "Meeting Room itself failed during this turn. Its log has the details."
_TURN_EVENTS = events.names_of(events.TurnStarted, events.ToolCalled, events.TurnHeld, events.MessagePosted)

logger = logging.getLogger(__name__)


async def advance(session_id: UUID) -> None:
    """Runs the session until it must wait or ends. Does nothing if another driver has it."""
    # One at a time: of many that fall due together, the first then speak at once, and their later turns are spread out.
    async with lock_for("claims"):
        lease = await _claim(session_id)
    if lease:
        await drive(lease)


async def _claim(session_id: UUID) -> Lease | None:
    claiming = asyncio.ensure_future(in_database(claim, session_id))
    try:
        return await asyncio.shield(claiming)
    except asyncio.CancelledError:
        if lease := await claiming:  # a claim cannot be called off, and its lease would hold the session up
            await in_database(release, lease)
        raise


async def drive(lease: Lease, *, through_pauses: bool = False) -> None:
    """Runs the session under a lease that is held already, and then releases it. A crash halts the session."""
    SESSION.set(str(lease.session_id))
    logger.info("Driving the session.")
    try:
        await _Driver(lease, through_pauses).run()
    except LeaseLost:
        logger.info("Another driver has the session now, or it was deleted.")
    except Exception:
        logger.exception("The session's driver crashed.")
        with suppress(LeaseLost):
            await in_database_retrying(halt_if_running, lease, CRASHED)
    finally:
        with suppress(*DATABASE_DOWN):  # the lease then runs out by itself
            await in_database(release, lease)


class _Driver:
    def __init__(self, lease: Lease, through_pauses: bool) -> None:
        self._lease = lease
        self._through_pauses = through_pauses
        self._steered = asyncio.Event()
        self._turns: dict[Hashable, asyncio.Task[bool]] = {}  # a turn is cancelled when its key changes
        self._models: set[int] = set()
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self) -> None:
        now = await in_database_retrying(read_snapshot, self._lease)
        if problem := now.record.problem:
            await in_database_retrying(halt_if_running, self._lease, problem)
            return
        self._models = {seat.id for seat in now.record.setup.seats if seat.kind == MODEL}
        with hub.joined(now.session.pk, now.session.last_seq, Follower(Audience.DRIVER, self._on_event)) as channel:
            if channel.seq > now.session.last_seq:  # a watcher's channel has passed on events since
                now = await in_database_retrying(read_snapshot, self._lease)
            async with Client() as client:
                try:
                    await self._run_turns(TurnRunner(self._lease, channel, client), now)
                finally:
                    await cancel_all(self._tasks)

    async def _run_turns(self, runner: TurnRunner, now: Snapshot) -> None:
        self._tasks.add(asyncio.create_task(keep_renewing(self._lease)))
        while now.session.status != Status.FINISHED:
            running, time_left = now.session.wake_at is not None, seconds_left(now.session, now.record)
            ended = []
            if time_left is not None and time_left <= 0:
                await in_database_retrying(run_out_of_time, self._lease)
            else:
                waits = self._start_and_cancel_turns(runner, now, may_start=running)
                if not running and not self._turns and not self._through_pauses:
                    return
                ended = await self._wait_for_a_change(min(filter(None, [*waits, time_left]), default=None))
            if ended == [True] and not self._steered.is_set() and self._lease.snapshot:
                now = self._lease.snapshot  # as that turn's post left it
            else:
                self._steered.clear()
                now = await in_database_retrying(read_snapshot, self._lease)

    def _start_and_cancel_turns(self, runner: TurnRunner, now: Snapshot, *, may_start: bool) -> list[float]:
        """Starts the turns that are due, and cancels the others. Returns the seconds until each failed turn's retry."""
        record = now.record
        due = {
            (turn.name, record.seats[turn.seat.id].model, now.session.interruptions): turn
            for turn in record.due
            if turn.seat.kind == MODEL
        }
        for key in self._turns.keys() - due.keys():
            self._turns.pop(key).cancel()
        waits = []
        for key, turn in due.items():
            if key in self._turns or not may_start:
                continue
            retry_at = record.seats[turn.seat.id].retry_at
            if retry_at and (wait := (retry_at - timezone.now()).total_seconds()) > 0:
                waits.append(wait)
            else:
                self._turns[key] = asyncio.create_task(runner.take(turn, now))
                self._tasks.add(self._turns[key])
        return waits

    async def _wait_for_a_change(self, seconds: float | None) -> list[bool]:
        """Waits for a turn to end, for steering, or for `seconds`. Returns whether each ended turn was posted."""
        steered = asyncio.create_task(self._steered.wait())
        try:
            await asyncio.wait([steered, *self._tasks], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            steered.cancel()
        # Only here, before the record is read again: a turn that is forgotten later could be started twice.
        self._turns = {key: task for key, task in self._turns.items() if not task.done()}
        done = {task for task in self._tasks if task.done()}
        posted = [not task.cancelled() and task.result() for task in done]
        self._tasks -= done  # only now: if one raised, the others' errors are still to be collected
        return posted

    def _on_event(self, event: Frame) -> None:
        own = event.type in _TURN_EVENTS and event.data["seat"] in self._models
        if not own:
            self._steered.set()
