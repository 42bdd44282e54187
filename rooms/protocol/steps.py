"""What the rules can ask for next."""

from dataclasses import dataclass
from enum import StrEnum

from rooms.protocol.transcript import Message, Phase, Seat


class EndReason(StrEnum):
    COMPLETED = "completed"
    BLOCKED = "blocked"
    STOPPED = "stopped"
    FAILED = "failed"


class Verdict(StrEnum):
    AGREED = "agreed"
    NO_AGREEMENT = "no_agreement"


@dataclass(frozen=True)
class Turn:
    seat: Seat
    phase: Phase
    round: int
    task: str
    withheld: bool = False  # the reply waits, unnumbered, for a Reveal
    reask: bool = False  # only the verdict is wanted, and the reply is no message
    long_form: bool = False  # not held to the session's max_words
    pinned: tuple[int | None, ...] = ()  # messages that the seat must be shown whole


@dataclass(frozen=True)
class Speak:
    """These turns are due. Several at once are blind to each other."""

    turns: tuple[Turn, ...]


@dataclass(frozen=True)
class Reveal:
    """A blind round has closed: its replies are to be numbered, in seat order."""


@dataclass(frozen=True)
class Conclusion:
    """Either one message that is the answer, or several positions that stand side by side."""

    answer: Message | None = None
    positions: tuple[Message, ...] = ()
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Finish:
    reason: EndReason
    conclusion: Conclusion = Conclusion()
    blocked_by: Message | None = None


Step = Speak | Reveal | Finish
