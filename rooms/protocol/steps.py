"""The steps that a format can ask for next: turns to take, a reveal, or the finish."""

from dataclasses import dataclass
from enum import StrEnum

from rooms.protocol.forms import FormKind
from rooms.protocol.transcript import Message, Phase, Seat, TurnKey

HOW_TO_WRITE = "\n\n## How to write it\n"  # in a task, before the rules of its markers
CONCLUDE = HOW_TO_WRITE + 'End with one line that begins with "Answer:" and holds only your conclusion, in a few words.'


class EndReason(StrEnum):
    COMPLETED = "completed"
    BLOCKED = "blocked"
    STOPPED = "stopped"
    BUDGET = "budget"
    FAILED = "failed"


class Verdict(StrEnum):
    """How a format with a verdict ends: agreed or not, or for a code review, approve or request changes."""

    AGREED = "agreed"
    NO_AGREEMENT = "no_agreement"
    APPROVE = "approve"
    REQUEST_CHANGES = "request_changes"


@dataclass(frozen=True)
class Turn:
    """A request for one seat to speak: the phase, the round, the task that it is given, and how its reply is handled.

    The seat, the phase, the round and `take` identify it, so give a seat's further turn in a phase of one round another
    `take`.
    """

    seat: Seat
    phase: Phase
    round: int
    task: str
    withheld: bool = False  # the reply waits, unnumbered, for a Reveal
    form: FormKind | None = None
    reask: bool = False  # the second call: only the form is wanted, and the reply is no message
    long_form: bool = False  # not held to the session's max_words
    pinned: tuple[int | None, ...] = ()  # messages that the seat must be shown whole
    sealed: bool = False  # the seat is shown its task without the transcript, which would give the authors away
    lean: bool = False  # its task holds all that it needs, so it is sent little else
    hidden: tuple[int, ...] = ()  # replies of its own blind round, which a fork has already posted
    letters: tuple[str, ...] = ()  # of a ballot's candidates
    choices: tuple[str, ...] = ()  # what it chooses among, in a few words: candidates, or conclusions
    take: int = 0
    may_lack_its_form: bool = False  # an answer that marks no conclusion is not asked for one
    barred: tuple[str, ...] = ()  # tools of the seat that it is not offered in this turn
    check_first: bool = False  # the seat must begin with a tool call, or say that nothing can be checked

    @property
    def key(self) -> TurnKey:
        """What matches the turn to its message: the seat, the phase, the round and the take."""
        return self.seat.id, self.phase, self.round, self.take

    @property
    def task_with_controls(self) -> str:
        """The task without its instructions on marker lines, for a page whose controls take their place."""
        return "Fill in the form for what you wrote." if self.reask else self.task.rsplit(HOW_TO_WRITE, 1)[0]

    @property
    def how_to_write(self) -> str:
        """The task's instructions on marker lines, if it has any."""
        return self.task.rpartition(HOW_TO_WRITE)[2] if HOW_TO_WRITE in self.task else ""

    @property
    def name(self) -> tuple[TurnKey, bool]:
        """The turn's identity, which stays the same while steering changes its task. A second call has its own."""
        return self.key, self.reask


@dataclass(frozen=True)
class Speak:
    """These turns are due. Several at once are blind to each other."""

    turns: tuple[Turn, ...]
    final: bool = False  # they write the result
    problem: str = ""  # why no turn can be due: the format is missing, or has failed


@dataclass(frozen=True)
class Reveal:
    """A blind round has closed: its replies are to be numbered, in seat order."""


@dataclass(frozen=True)
class Conclusion:
    """A format's result: either one message that is the answer, or several positions that stand side by side."""

    answer: Message | None = None
    positions: tuple[Message, ...] = ()
    verdict: Verdict | None = None
    appendix: str = ""  # Markdown that code wrote, such as a tally
    notices: tuple[str, ...] = ()
    lead: str = ""  # Markdown that code wrote, to stand before the answer


@dataclass(frozen=True)
class Finish:
    reason: EndReason
    conclusion: Conclusion = Conclusion()
    blocked_by: Message | None = None


Step = Speak | Reveal | Finish
