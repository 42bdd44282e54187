"""A channel in a cluster, where the session's driver and its watchers are in different processes.

Redis stores nothing. Each second, a process with watchers says how far its copy of each draft goes, and the driver's
process publishes what is lacking. That one rule serves a late watcher, a lost message and a restart of Redis.
"""

from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple
from uuid import UUID

from pydantic import BaseModel, Field, TypeAdapter

from rooms.live.channel import Channel
from rooms.live.drafts import Activity, Draft

REMEMBER_SECONDS = 3


class Extent(NamedTuple):
    """How far a copy of a draft goes."""

    since: int = 0
    restarts: int = 0
    length: int = 0
    activity: Activity = Activity()

    @classmethod
    def of(cls, draft: Draft) -> "Extent":
        return cls(draft.since, draft.restarts, len(draft.text), draft.activity)

    @property
    def version(self) -> tuple[int, int]:
        """Identifies one run of the draft's text. Within one version, the text only grows."""
        return self.since, self.restarts


class Watching(BaseModel):
    kind: Literal["watching"] = "watching"
    count: int
    has: dict[int, Extent]  # by seat


class Piece(BaseModel):
    """The newest part of a draft's text, as it is published to other processes."""

    kind: Literal["piece"] = "piece"
    seat: int
    text: str
    extent: Extent  # of the whole
    seq: int  # the last event that its sender had seen


class Committed(BaseModel):
    kind: Literal["event"] = "event"
    event: dict[str, object]


Note = Annotated[Watching | Piece | Committed, Field(discriminator="kind")]
NOTES: TypeAdapter[Note] = TypeAdapter(Note)


class SharedChannel(Channel):
    def __init__(self, session_id: UUID, seq: int, publish: Callable[[Note], None]) -> None:
        super().__init__(session_id, seq)
        self._publish = publish
        self._published: dict[int, Extent] = {}  # has the seats whose drafts are written in this process
        self._elsewhere: dict[str, tuple[int, float]] = {}  # each process's watchers, and until when to believe it
        self._wanted_until = self.loop.time() + REMEMBER_SECONDS  # a watcher may have been here first
        # The last event that may have ended a draft: of each seat, and of any other.
        self._ended: dict[int, int] = {}
        self._all_ended = seq

    def new_draft(self, seat: int, since: int) -> Draft:
        self._published[seat] = Extent()
        return super().new_draft(seat, since)

    def tick(self) -> None:
        self.publish_extents()
        now = self.loop.time()
        self._elsewhere = {name: (count, until) for name, (count, until) in self._elsewhere.items() if until > now}
        self._tell_count(self.watchers + sum(count for count, _ in self._elsewhere.values()))

    def publish_extents(self) -> None:
        """Publishes this process's count of watchers, and how much of each draft it has."""
        if self.watchers:
            self._publish(
                Watching(count=self.watchers, has={seat: Extent.of(draft) for seat, draft in self.drafts.items()})
            )

    def on_watching(self, process: str, watching: Watching) -> None:
        """Notes another process's watchers, and publishes what its drafts lack."""
        self._wanted_until = self.loop.time() + REMEMBER_SECONDS
        self._elsewhere[process] = (watching.count, self._wanted_until)
        for seat in self._published:
            self._publish_past(seat, self._published[seat])  # or the other processes would be left with a gap
            self._publish_past(seat, watching.has.get(seat, Extent()))

    def take_piece(self, piece: Piece) -> None:
        """Applies a piece from another process to our copy of the draft, unless it is stale or leaves a gap."""
        whole, draft = piece.extent, self.drafts.get(piece.seat)
        if max(piece.seq, whole.since) < self._ended.get(piece.seat, self._all_ended):
            return  # its sender is behind, as a worker is when it wakes from a freeze
        ours = Extent.of(draft) if draft else Extent()
        same = ours.version == whole.version
        lacking = whole.length - (ours.length if same else 0)
        if whole.version < ours.version or not 0 <= lacking <= len(piece.text):
            return
        if draft is None or draft.since != whole.since:
            draft = super().new_draft(piece.seat, whole.since)
            self._published.pop(piece.seat, None)
        elif not same:
            draft.retract()
        draft.restarts = whole.restarts
        if lacking:
            draft.write(piece.text[-lacking:])
        draft.show_activity(*whole.activity)
        self._flush()  # the sender has already gathered its tenth of a second

    def _publish_past(self, seat: int, known: Extent) -> None:
        if (draft := self.drafts.get(seat)) and (whole := Extent.of(draft)) != known:
            offset = known.length if known.version == whole.version else 0
            self._publish(Piece(seat=seat, text=draft.text[offset:], extent=whole, seq=self.seq))
            self._published[seat] = whole

    def _end_draft(self, seat: int) -> None:
        super()._end_draft(seat)
        self._ended[seat] = self.seq

    def _end_drafts(self) -> None:
        super()._end_drafts()
        self._ended, self._all_ended = {}, self.seq

    def _is_watched(self) -> bool:
        return super()._is_watched() or self._wanted_until > self.loop.time()

    def _flush(self) -> None:
        super()._flush()
        if self._wanted_until > self.loop.time():
            for seat, published in self._published.items():
                self._publish_past(seat, published)
