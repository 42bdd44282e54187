"""What a session starts from, and what has happened in it since."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property


class Phase(StrEnum):
    OPENING = "opening"
    DISCUSSION = "discussion"
    MODERATION = "moderation"
    ANSWER = "answer"
    REVIEW = "review"
    MANIFESTO = "manifesto"
    CLOSING = "closing"


class Stance(StrEnum):
    AGREED = "agreed"
    NOT_AGREED = "not_agreed"
    UNCLEAR = "unclear"


class Signal(StrEnum):
    DONE = "done"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Seat:
    id: int
    name: str
    role: str
    persona: str = ""  # the persona's prompt
    side: str = ""

    @property
    def title(self) -> str:
        return self.role.replace("_", " ")


@dataclass(frozen=True)
class Setup:
    format: str
    topic: str
    seats: tuple[Seat, ...]
    rounds: int
    max_words: int
    blind_first: bool
    brief: str = ""
    tone: str = ""

    def seat(self, seat_id: int) -> Seat:
        return next(seat for seat in self.seats if seat.id == seat_id)

    def having(self, *roles: str) -> list[Seat]:
        return [seat for seat in self.seats if seat.role in roles]


@dataclass(frozen=True)
class Marks:
    """What code read in a reply. It is stored with the reply, so a later parser cannot change an old verdict."""

    stance: Stance = Stance.UNCLEAR
    objections: tuple[str, ...] = ()
    resolved: tuple[int, ...] = ()
    signal: Signal | None = None
    blocked_because: str = ""
    echo: bool = False  # a near copy of an earlier message


@dataclass(frozen=True)
class Message:
    number: int | None  # None while a blind round withholds it
    seat: int
    phase: Phase
    round: int
    content: str
    marks: Marks = field(default_factory=Marks)
    task: str = ""  # what the seat was asked
    seen: int = 0  # the last message that it had been shown
    small_model: bool = False


@dataclass(frozen=True)
class Skip:
    """The seat takes no more turns."""

    seat: int
    reason: str = ""


@dataclass(frozen=True)
class Replacement:
    """The seat goes on with another model."""

    seat: int
    old: str
    new: str
    reason: str = ""


@dataclass(frozen=True)
class Reask:
    """What a reviewer said when asked for the verdict alone."""

    seat: int
    round: int
    stance: Stance
    content: str = ""


Control = Skip | Replacement | Reask


@dataclass(frozen=True)
class Transcript:
    messages: tuple[Message, ...] = ()  # the numbered ones in order, then the withheld ones in seat order
    controls: tuple[Control, ...] = ()

    @cached_property
    def posted(self) -> dict[int, Message]:
        return {message.number: message for message in self.messages if message.number is not None}

    @cached_property
    def by_turn(self) -> dict[tuple[int, Phase, int], Message]:
        return {(message.seat, message.phase, message.round): message for message in self.messages}

    @cached_property
    def reasks(self) -> dict[tuple[int, int], Reask]:
        return {(entry.seat, entry.round): entry for entry in self.controls if isinstance(entry, Reask)}

    @cached_property
    def skipped(self) -> frozenset[int]:
        return frozenset(entry.seat for entry in self.controls if isinstance(entry, Skip))

    def posted_in(self, phase: Phase) -> list[Message]:
        return [message for message in self.posted.values() if message.phase is phase]

    def last_words(self, phase: Phase) -> tuple[Message, ...]:
        """Each seat's latest message in that phase."""
        return tuple({message.seat: message for message in self.posted_in(phase)}.values())
