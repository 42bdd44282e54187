"""What happens to a session, as its streams and `/events` give it."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

from rooms.types.replies import MessageOut


class Event(BaseModel):
    """The base of all events. One of a type that this release does not know is given as this, with all its fields."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    type: str


class StoredEvent(Event):
    """An event that is numbered and kept. `seq` and `at` are set as it is stored."""

    seq: int = 0
    at: datetime | None = None

    def payload(self) -> dict[str, Any]:
        """Returns the fields that its row keeps as JSON."""
        return self.model_dump(mode="json", exclude={"type", "seq", "at"})


class SessionStarted(StoredEvent):
    type: Literal["session.started"] = "session.started"


class SessionPaused(StoredEvent):
    type: Literal["session.paused"] = "session.paused"
    reason: str


class SessionResumed(StoredEvent):
    type: Literal["session.resumed"] = "session.resumed"


class SessionWrappingUp(StoredEvent):
    type: Literal["session.wrapping_up"] = "session.wrapping_up"
    reason: str


class SessionRoundsAdded(StoredEvent):
    type: Literal["session.rounds_added"] = "session.rounds_added"
    rounds: int


class AwaitedSeat(BaseModel):
    seat: int
    name: str
    kind: str


class SessionStalled(StoredEvent):
    type: Literal["session.stalled"] = "session.stalled"
    seconds: int
    waiting_for: list[AwaitedSeat]


class SessionFinished(StoredEvent):
    type: Literal["session.finished"] = "session.finished"
    end_reason: str | None
    verdict: str | None


class SessionUnpublished(StoredEvent):
    type: Literal["session.unpublished"] = "session.unpublished"


class TurnEvent(StoredEvent):
    """The fields that all events of a turn share."""

    seat: int
    phase: str
    round: int
    attempt: int
    turn: int
    reask: bool
    model: str | None


class TurnStarted(TurnEvent):
    type: Literal["turn.started"] = "turn.started"
    task: str | None = Field(None, exclude_if=lambda task: task is None, description="For a person or an agent.")


class TurnHeld(TurnEvent):
    type: Literal["turn.held"] = "turn.held"


class TurnFailed(TurnEvent):
    type: Literal["turn.failed"] = "turn.failed"
    error: str
    retry_at: Annotated[datetime, PlainSerializer(datetime.isoformat, when_used="json")] | None


class ToolCalled(TurnEvent):
    type: Literal["tool.called"] = "tool.called"
    tool: str
    arguments: str | None
    failed: bool
    evidence: str | None = Field(None, description="Its id, such as E1.")


class MessagePosted(StoredEvent):
    type: Literal["message.posted"] = "message.posted"
    seat: int | None
    message: MessageOut


class CsoCalled(StoredEvent):
    type: Literal["cso.called"] = "cso.called"
    by: str


class CsoPassed(StoredEvent):
    type: Literal["cso.passed"] = "cso.passed"
    seat: int
    error: str | None


class ObjectionOverruled(StoredEvent):
    type: Literal["objection.overruled"] = "objection.overruled"
    objection: str
    by: str
    reason: str


class SeatReplaced(StoredEvent):
    type: Literal["seat.replaced"] = "seat.replaced"
    seat: int
    old: str
    model: str
    reason: str


class SeatSkipped(StoredEvent):
    type: Literal["seat.skipped"] = "seat.skipped"
    seat: int
    reason: str


class SeatJoined(StoredEvent):
    type: Literal["seat.joined"] = "seat.joined"
    seat: int


class SeatTokenReplaced(StoredEvent):
    type: Literal["seat.token_replaced"] = "seat.token_replaced"
    seat: int


class SeatLeft(StoredEvent):
    type: Literal["seat.left"] = "seat.left"
    seat: int
    output: str


class NewArtifact(BaseModel):
    id: int
    kind: str
    title: str


class ArtifactCreated(StoredEvent):
    type: Literal["artifact.created"] = "artifact.created"
    artifact: NewArtifact


class ExtractionEnded(StoredEvent):
    type: Literal["extraction.ended"] = "extraction.ended"
    state: str


class OutcomeDecided(StoredEvent):
    type: Literal["outcome.decided"] = "outcome.decided"
    choice: str
    by: str


class Draft(Event):
    """More of a reply that is being written. An offset of 0 starts it afresh."""

    type: Literal["draft"] = "draft"
    seat: int
    offset: int
    text: str


class Activity(Event):
    """What a seat is doing while no words come."""

    type: Literal["activity"] = "activity"
    seat: int
    text: str
    fraction: float | None


@cache
def name_of(kind: type[Event]) -> str:
    """Returns the `type` that events of this class have."""
    return str(kind.model_fields["type"].default)


def names_of(*kinds: type[Event]) -> frozenset[str]:
    """Returns the types of these classes, for code that sorts frames without parsing them."""
    return frozenset(map(name_of, kinds))


def parse_event(frame: Mapping[str, Any]) -> Event:
    return KINDS.get(frame["type"], Event).model_validate(frame)


KINDS: dict[str, type[Event]] = {
    name_of(each): each
    for each in list(globals().values())
    if isinstance(each, type) and issubclass(each, Event) and not each.model_fields["type"].is_required()
}
