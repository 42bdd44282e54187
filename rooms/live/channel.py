"""Passes one session's events, in order, and its drafts to their followers within a process."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from uuid import UUID

from meetingroom.accounts.auth import Credential
from rooms.live.drafts import Draft
from rooms.live.frames import Audience, Frame
from rooms.types import events

FLUSH_SECONDS = 0.1
REVOKED = Frame({"type": "revoked"})  # for the follower itself; it is never sent on
_END_A_DRAFT = events.names_of(events.MessagePosted, events.CsoPassed, events.TurnFailed, events.SeatSkipped)


@dataclass(frozen=True, eq=False)
class Follower:
    audience: Audience
    receive: Callable[[Frame], None]
    credential: Credential | None = None  # rechecked for as long as it follows


class Channel:
    def __init__(self, session_id: UUID, seq: int) -> None:
        self.session_id = session_id
        self.seq = seq  # the last event that was passed on
        self.followers: set[Follower] = set()
        self.drafts: dict[int, Draft] = {}
        self.loop = asyncio.get_running_loop()
        self._audiences: Counter[Audience] = Counter()
        self._flush_timer: asyncio.TimerHandle | None = None
        self._flushed_at = 0.0
        self._count_told = 0

    @property
    def watchers(self) -> int:
        return len(self.followers) - self._audiences[Audience.DRIVER]

    def join(self, follower: Follower) -> None:
        """Adds a follower, which gets the drafts so far and then every event after `seq`."""
        if not self.watchers:
            self._flush()
        self.followers.add(follower)
        self._audiences[follower.audience] += 1
        if follower.audience is Audience.PAGE:
            self._count_told = 0  # so that the next count is sent, even if it has not changed
            self._flush_soon()  # drafts that no page was watching have not been rendered
        for draft in self.drafts.values():
            _send(draft.so_far() if draft.since <= self.seq else (), [follower])

    def leave(self, follower: Follower) -> None:
        self.followers.remove(follower)
        self._audiences[follower.audience] -= 1

    def new_draft(self, seat: int, since: int) -> Draft:
        draft = self.drafts[seat] = Draft(seat, since, self._flush_soon)
        return draft

    def pass_on(self, event: Frame) -> None:
        """Sends an event to the followers if it is the very next one, so that a repeat or a gap does no harm."""
        if event.seq != self.seq + 1:
            return
        self._flush()
        self.seq += 1
        if event.type in _END_A_DRAFT and (seat := event.data["seat"]):
            self._end_draft(seat)
        elif event.type == events.name_of(events.SessionFinished):
            self._end_drafts()
        _send([event], self.followers)
        self._flush()

    def tick(self) -> None:
        """Sends pages the count of watchers, if it has changed. Called about once a second."""
        self._tell_count(self.watchers)

    def _tell_count(self, count: int) -> None:
        if count != self._count_told:
            self._count_told = count
            _send([Frame({"type": "watching", "count": count}, Audience.PAGE)], self.followers)

    def _end_draft(self, seat: int) -> None:
        if seat in self.drafts and self.drafts[seat].since < self.seq:
            del self.drafts[seat]

    def _end_drafts(self) -> None:
        self.drafts.clear()

    def _is_watched(self) -> bool:
        return self.watchers > 0

    def _flush_soon(self) -> None:
        if self._flush_timer is None and self._is_watched():
            self._flush_timer = self.loop.call_at(self._flushed_at + FLUSH_SECONDS, self._flush)

    def _flush(self) -> None:
        self._flushed_at = self.loop.time()
        if self._flush_timer:
            self._flush_timer.cancel()
            self._flush_timer = None
        for draft in self.drafts.values():
            if draft.since <= self.seq:
                _send(draft.news(with_html=self._audiences[Audience.PAGE] > 0), self.followers)


def _send(frames: Iterable[Frame], followers: Iterable[Follower]) -> None:
    for frame in frames:
        for follower in followers:
            if follower.audience >= frame.audience:
                follower.receive(frame)
