"""The process's live channels. The database is the truth and hints are only faster, so the hub also polls."""

import asyncio
import contextvars
import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from django.db import Error

from meetingroom.accounts.auth import Credential
from meetingroom.lib.database import in_database
from rooms.access import readable_sessions
from rooms.live.channel import REVOKED, Channel, Follower
from rooms.live.frames import Audience, Frame
from rooms.models import Event, Session

POLL_SECONDS = 1
EVENTS_AT_ONCE = 200
logger = logging.getLogger(__name__)


class Hub:
    def __init__(self) -> None:
        self._channels: dict[UUID, Channel] = {}
        self._poller: asyncio.Task[None] | None = None
        self._behind = asyncio.Event()

    def hint(self, session_id: UUID, event: dict[str, Any]) -> None:
        """Says that an event was committed. Safe from any thread."""
        if channel := self._channels.get(session_id):
            channel.loop.call_soon_threadsafe(self._take_hint, channel, Frame(event))

    @contextmanager
    def joined(self, session_id: UUID, seq: int, follower: Follower) -> Iterator[Channel]:
        """`seq` is an event that the caller knows to exist: a new channel starts from there."""
        if self._poller is None:
            self._behind = asyncio.Event()
            # It outlives the request that happened to start it, so it must not inherit that one's context.
            self._poller = asyncio.create_task(self._poll(), context=contextvars.Context())
        if session_id not in self._channels:
            self._channels[session_id] = Channel(session_id, seq)
        channel = self._channels[session_id]
        channel.join(follower)
        try:
            yield channel
        finally:
            channel.followers.remove(follower)
            if not channel.followers:
                del self._channels[session_id]
            if not self._channels:
                self._poller.cancel()
                self._poller = None

    async def follow(
        self, session_id: UUID, after: int, audience: Audience, credential: Credential | None = None
    ) -> AsyncGenerator[Frame, None]:
        """The events after `after`, the drafts so far, and then both as they come. Ends if access is lost."""
        inbox: asyncio.Queue[Frame] = asyncio.Queue()
        last = (await in_database(_last_seqs, [session_id])).get(session_id, 0)
        with self.joined(session_id, last, Follower(audience, inbox.put_nowait, credential)) as channel:
            joined_at = channel.seq
            while after < joined_at and (backlog := await in_database(_events, session_id, after, joined_at)):
                for frame in backlog:
                    yield frame
                after += len(backlog)
            while (frame := await inbox.get()) is not REVOKED:
                if frame.seq is None or frame.seq > after:
                    yield frame

    def _take_hint(self, channel: Channel, event: Frame) -> None:
        channel.pass_on(event)
        if event.data["seq"] > channel.seq:
            self._behind.set()

    async def _poll(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._behind.wait()
            self._behind.clear()
            try:
                await self._recheck_access()
                await self._catch_up()
            except Error:
                logger.exception("Could not read the event log; trying again.")

    async def _catch_up(self) -> None:
        channels = list(self._channels.values())
        last_seqs = await in_database(_last_seqs, [channel.session_id for channel in channels])
        for channel in channels:
            last = last_seqs.get(channel.session_id, 0)
            while channel.seq < last and (missed := await in_database(_events, channel.session_id, channel.seq, last)):
                for event in missed:
                    channel.pass_on(event)
            channel.tell_who_is_watching()

    async def _recheck_access(self) -> None:
        watched: dict[Credential, list[tuple[UUID, Follower]]] = {}
        for channel in self._channels.values():
            for follower in channel.followers:
                if follower.credential:
                    watched.setdefault(follower.credential, []).append((channel.session_id, follower))
        for credential, followers in watched.items():
            readable = await in_database(_readable, credential, {session_id for session_id, _ in followers})
            for session_id, follower in followers:
                if session_id not in readable:
                    follower.receive(REVOKED)


def _last_seqs(session_ids: list[UUID]) -> dict[UUID, int]:
    return dict(Session.objects.filter(pk__in=session_ids).values_list("pk", "last_seq"))


def _events(session_id: UUID, after: int, through: int) -> list[Frame]:
    events = Event.objects.filter(session=session_id, seq__gt=after, seq__lte=through).order_by("seq")
    return [Frame(event.as_frame()) for event in events[:EVENTS_AT_ONCE]]


def _readable(credential: Credential, session_ids: set[UUID]) -> set[UUID]:
    user = credential.user()
    return set(readable_sessions(user).filter(pk__in=session_ids).values_list("pk", flat=True)) if user else set()


hub = Hub()
