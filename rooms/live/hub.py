"""Keeps the process's live channels. Hints only speed events up, so it also polls the database for them."""

import asyncio
import contextvars
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from math import inf
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Max
from pydantic import ValidationError

from meetingroom.accounts.auth import ANYONE, Credential, user_ids_of
from meetingroom.lib import pubsub
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database, in_database_retrying
from meetingroom.lib.tasks import until_one_ends
from rooms.access import published_sessions, readable_pairs
from rooms.live.channel import REVOKED, Channel, Follower
from rooms.live.frames import Audience, Frame, Frames
from rooms.live.inbox import Inbox
from rooms.live.shared_channel import NOTES, Committed, Note, Piece, SharedChannel, Watching
from rooms.models import Event, Notice, Session

POLL_SECONDS = 1
RECHECK_SECONDS = 1.5
EVENTS_AT_ONCE, BYTES_AT_ONCE = 100, 512 * 1024
TOPIC = "meetingroom:session:"
_NOTICES = Frame({"type": "notices"}, Audience.PAGE)
logger = logging.getLogger(__name__)


class Hub:
    def __init__(self) -> None:
        self._channels: dict[UUID, Channel] = {}
        self._jobs: set[asyncio.Task[None]] = set()  # the loop itself would not keep them from being collected

    def hint(self, session_id: UUID, event: dict[str, Any]) -> None:
        """Tells the session's followers, in every process, that an event was committed. Safe from any thread."""
        if channel := self._channels.get(session_id):
            channel.loop.call_soon_threadsafe(self._take_hint, channel, Frame(event))
        if settings.REDIS_URL:
            _publish(session_id, Committed(event=event))

    @contextmanager
    def joined(self, session_id: UUID, seq: int, follower: Follower) -> Iterator[Channel]:
        """Keeps the follower in the session's channel for the length of the block.

        `seq` is an event that the caller knows to exist: a new channel starts from there.
        """
        channel = self._channels.get(session_id) or self._open(session_id, seq)
        channel.join(follower)
        try:
            yield channel
        finally:
            channel.leave(follower)
            if not channel.followers:
                self._close(session_id)

    async def follow(
        self,
        session_id: UUID,
        after: int,
        audience: Audience,
        credential: Credential | None = None,
        most_waiting: float = inf,
    ) -> Frames:
        """Yields the events after `after`, the drafts so far, and then both as they come. Ends if access is lost.

        Raises `FellBehind` once more than `most_waiting` bytes have waited to be taken.
        """
        inbox = Inbox(most_waiting)
        last = (await in_database_retrying(_last_seqs, [session_id])).get(session_id, 0)
        with self.joined(session_id, last, Follower(audience, inbox.put, credential)) as channel:
            joined_at = channel.seq
            while after < joined_at and (backlog := await in_database_retrying(_events, session_id, after, joined_at)):
                for frame in backlog:
                    yield frame
                after += len(backlog)
            while (frame := await inbox.get()) is not REVOKED:
                if frame.seq is None or frame.seq > after:
                    yield frame

    def _open(self, session_id: UUID, seq: int) -> Channel:
        if not self._channels:
            self._behind, self._emptied = asyncio.Event(), asyncio.Event()
            self._subscriber = pubsub.Subscriber(self._on_subscribed, self._on_message)
            # It outlives the request that happened to start it, so it must not inherit that one's context.
            jobs = asyncio.create_task(self._run_jobs(self._subscriber, self._emptied), context=contextvars.Context())
            self._jobs.add(jobs)
            jobs.add_done_callback(self._jobs.discard)
        self._subscriber.add(f"{TOPIC}{session_id}")
        if settings.REDIS_URL:
            self._channels[session_id] = SharedChannel(session_id, seq, partial(_publish, session_id))
        else:
            self._channels[session_id] = Channel(session_id, seq)
        return self._channels[session_id]

    def _close(self, session_id: UUID) -> None:
        del self._channels[session_id]
        self._subscriber.remove(f"{TOPIC}{session_id}")
        if not self._channels:
            self._emptied.set()

    async def _run_jobs(self, subscriber: pubsub.Subscriber, emptied: asyncio.Event) -> None:
        listening = [subscriber.run()] if settings.REDIS_URL else []
        await until_one_ends(emptied.wait(), self._catch_up(), self._tick(), self._recheck_access(), *listening)

    def _take_hint(self, channel: Channel, event: Frame) -> None:
        channel.pass_on(event)
        if event.data["seq"] > channel.seq:
            self._behind.set()

    def _on_subscribed(self, topic: str) -> None:
        if channel := self._shared(topic):
            channel.publish_extents()
            self._behind.set()  # whatever was published until now went past us

    def _on_message(self, topic: str, process: str, text: str) -> None:
        if channel := self._shared(topic):
            with suppress(ValidationError):  # from a later release, during an upgrade
                match note := NOTES.validate_json(text):
                    case Committed():
                        self._take_hint(channel, Frame(note.event))
                    case Piece():
                        channel.take_piece(note)
                    case Watching():
                        channel.on_watching(process, note)

    def _shared(self, topic: str) -> SharedChannel | None:
        channel = self._channels.get(UUID(topic.removeprefix(TOPIC)))
        return channel if isinstance(channel, SharedChannel) else None

    async def _tick(self) -> None:
        """Triggers a poll and ticks every channel, each second. It needs no database, so drafts go on in an outage."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._behind.set()
            for channel in self._channels.values():
                channel.tick()

    async def _catch_up(self) -> None:
        while await self._behind.wait():
            self._behind.clear()
            channels = list(self._channels.values())
            with _trying_again_later():
                last_seqs = await in_database(_last_seqs, [channel.session_id for channel in channels])
                for channel in channels:
                    id_, last = channel.session_id, last_seqs.get(channel.session_id, 0)
                    while channel.seq < last and (missed := await in_database(_events, id_, channel.seq, last)):
                        for event in missed:
                            channel.pass_on(event)

    async def _recheck_access(self) -> None:
        """Ends the streams of those who have lost access, and tells pages when their unread notices have changed."""
        told: dict[Follower, tuple[int, int] | None] = {}
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            watches = {
                follower: (follower.credential, session_id)
                for session_id, channel in self._channels.items()
                for follower in channel.followers
                if follower.credential
            }
            with _trying_again_later():
                allowed = await in_database(_allowed, set(watches.values())) if watches else {}
                for follower, watch in watches.items():
                    if watch not in allowed:
                        follower.receive(REVOKED)
                pages = {it: allowed.get(watch) for it, watch in watches.items() if it.audience is Audience.PAGE}
                unread = await in_database(_unread, set(pages.values())) if pages else {}
                told, earlier = {page: unread.get(user) for page, user in pages.items()}, told
                for page in (each for each in told if told[each] != earlier.get(each)):
                    page.receive(_NOTICES)


@contextmanager
def _trying_again_later() -> Iterator[None]:
    try:
        yield
    except DATABASE_DOWN:
        pass
    except Exception:
        logger.exception("Could not bring the watchers up to date; trying again.")


def _publish(session_id: UUID, note: Note) -> None:
    pubsub.publish(f"{TOPIC}{session_id}", note.model_dump_json())


def _last_seqs(session_ids: list[UUID]) -> dict[UUID, int]:
    return dict(Session.objects.filter(pk__in=session_ids).values_list("pk", "last_seq"))


def _events(session_id: UUID, after: int, through: int) -> list[Frame]:
    events = Event.objects.filter(session=session_id, seq__gt=after, seq__lte=through).order_by("seq")
    frames, size = [], 0
    for event in events[:EVENTS_AT_ONCE]:
        frames.append(Frame(event.as_frame()))
        size += len(frames[-1].text)
        if size > BYTES_AT_ONCE:  # a watcher who stops reading keeps these in memory
            break
    return frames


def _allowed(watches: set[tuple[Credential, UUID]]) -> dict[tuple[Credential, UUID], int | None]:
    """Keeps the watches that may go on, each with its user's id."""
    users = user_ids_of({credential for credential, _ in watches})
    wanted = {watch: (users[watch[0]], watch[1]) for watch in watches if watch[0] in users}
    readable = readable_pairs(set(wanted.values()))
    public = published_sessions().filter(pk__in={session for credential, session in watches if credential == ANYONE})
    allowed: dict[tuple[Credential, UUID], int | None] = {
        (ANYONE, id_): None for id_ in public.values_list("pk", flat=True)
    }
    return allowed | {watch: pair[0] for watch, pair in wanted.items() if pair in readable}


def _unread(users: set[int | None]) -> dict[int | None, tuple[int, int]]:
    rows = Notice.objects.filter(user__in=users, read=False).values_list("user").annotate(Count("pk"), Max("pk"))
    return {user: (count, latest) for user, count, latest in rows}


hub = Hub()
