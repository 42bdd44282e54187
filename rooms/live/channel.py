"""One session's live traffic within a process: its events in order, its drafts, and those who follow them."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from uuid import UUID

from meetingroom.accounts.auth import Credential
from rooms.live.drafts import Draft
from rooms.live.frames import Audience, Frame

FLUSH_SECONDS = 0.1
REVOKED = Frame({"type": "revoked"})  # for the follower itself; it is never sent on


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
        self.loop = asyncio.get_running_loop()
        self._drafts: dict[int, Draft] = {}
        self._flush_timer: asyncio.TimerHandle | None = None
        self._watching = 0

    def join(self, follower: Follower) -> None:
        """From now on the follower gets every event after `seq`; it starts with the drafts so far."""
        self.followers.add(follower)
        if follower.audience is Audience.PAGE:
            self._watching = 0  # so that the next count is sent, even if it has not changed
            self._flush_soon()  # drafts that no page was watching have not been rendered
        for draft in self._drafts.values():
            _send(draft.so_far() if draft.since <= self.seq else (), [follower])

    def new_draft(self, seat: int, since: int) -> Draft:
        draft = self._drafts[seat] = Draft(seat, since, self._flush_soon)
        return draft

    def pass_on(self, event: Frame) -> None:
        """Takes only the very next event, so that a repeat or one past a gap does no harm."""
        if event.seq != self.seq + 1:
            return
        self._flush()
        self.seq += 1
        for seat in self._drafts_ended_by(event):
            if seat in self._drafts and self._drafts[seat].since < self.seq:
                del self._drafts[seat]
        _send([event], self.followers)
        self._flush()

    def tell_who_is_watching(self) -> None:
        count = sum(follower.audience > Audience.DRIVER for follower in self.followers)
        if count != self._watching:
            self._watching = count
            _send([Frame({"type": "watching", "count": count}, Audience.PAGE)], self.followers)

    def _drafts_ended_by(self, event: Frame) -> list[int]:
        match event.data:
            case {"type": "message.posted", "message": {"seat": seat}}:
                return [seat]
            case {"type": "turn.failed", "seat": seat, "reask": False} | {"type": "seat.skipped", "seat": seat}:
                return [seat]
            case {"type": "session.finished"}:
                return list(self._drafts)
        return []

    def _flush_soon(self) -> None:
        if self._flush_timer is None:
            self._flush_timer = self.loop.call_later(FLUSH_SECONDS, self._flush)

    def _flush(self) -> None:
        if self._flush_timer:
            self._flush_timer.cancel()
            self._flush_timer = None
        with_html = any(follower.audience is Audience.PAGE for follower in self.followers)
        for draft in self._drafts.values():
            if draft.since <= self.seq:
                _send(draft.news(with_html=with_html), self.followers)


def _send(frames: Iterable[Frame], followers: Iterable[Follower]) -> None:
    for frame in frames:
        for follower in followers:
            if follower.audience >= frame.audience:
                follower.receive(frame)
