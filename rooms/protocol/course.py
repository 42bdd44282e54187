"""Lets a format be written as a plain script of who speaks when.

The script is replayed over the transcript from its first line each time. A turn that has been taken returns its
message; the first that has not stops the replay, and is the next step.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from traceback import extract_tb

from rooms.protocol.interjections import cso_turn, with_interjections
from rooms.protocol.second_call import form_turn
from rooms.protocol.standing import Standing
from rooms.protocol.steps import Conclusion, EndReason, Finish, Reveal, Speak, Step, Turn
from rooms.protocol.tallies import Placing, Tally
from rooms.protocol.transcript import Exhausted, Message, Phase, Seat, Setup, Signal, Transcript, WrapUp

# Nothing follows these, so BLOCKED has nothing left to stop.
FINAL_PHASES = (Phase.CLOSING, Phase.MANIFESTO)

MOST_ROUNDS = 50
MOST_STEPS = 1000  # that one replay may ask for. Ours stay below half of that


class _Due(Exception):
    """Stops the replay at the first step that has not been taken."""

    def __init__(self, step: Speak | Reveal) -> None:
        self.step = step


class _Blocked(Exception):
    """Stops the replay at a reply that says BLOCKED."""

    def __init__(self, message: Message) -> None:
        self.message = message


class _CutShort(Exception):
    """Ends a script or an ending early, after a wrap-up or when the budget is exhausted."""


@dataclass(frozen=True)
class Role:
    """A part that seats play in a format: its name, the duty that its prompt states, and how many seats may have it."""

    name: str
    duty: str
    fewest: int = 1
    most: int = 1
    usual: int = 1  # in the cast of a scenario that lists no seats
    persona: str = ""  # the default for such a cast
    takes_side: bool = False
    closes: bool = False  # its last turn is the result, so a budget keeps enough back for it
    checks: str = ""  # the role whose work it reviews
    votes: bool = False  # in a secret ballot
    is_a_topic: bool = False  # its name also heads ordinary paragraphs, so no reply is cut at it


@dataclass(frozen=True)
class Course:
    """What a format's script is given: the set-up, the transcript so far, and the methods that make seats speak.

    The script is replayed from its start for each step, so it must be deterministic. A method returns the replies of
    turns already taken, and stops the replay by an exception at the first turn that is still due.
    """

    setup: Setup
    transcript: Transcript
    final: bool = False  # in the format's ending
    _steps: Iterator[int] = field(default_factory=count, repr=False, compare=False)

    def lead(self, role: Role) -> Seat | None:
        """Returns the first seat with that role, or None."""
        return next(iter(self.setup.having(role.name)), None)

    def say(self, turn: Turn) -> Message | None:
        """Has one seat take a turn, and returns its message. None if the seat was skipped."""
        replies = self.blind([turn]) if turn.form else self._reveal(self._take([turn]))
        return replies[0] if replies else None

    def close(self, lead: Seat | None, task: str, take: int = 0) -> Message | None:
        """Has `lead` write the closing message, and returns it. None if there is no lead, or it was skipped.

        Give a further closing turn of the same seat another `take`.
        """
        round_ = self.transcript.last_round
        return self.say(Turn(lead, Phase.CLOSING, round_, task, long_form=True, take=take)) if lead else None

    def in_turn(self, turns: Iterable[Turn]) -> list[Message]:
        """Has the seats speak one after another, and returns their messages. Skipped seats are left out."""
        return [reply for turn in turns if (reply := self.say(turn))]

    def blind(self, turns: Iterable[Turn]) -> list[Message]:
        """Has the seats write at the same time, and returns their messages. Skipped seats are left out.

        The replies stay hidden until all are written, and have their forms.
        """
        turns, by_turn = list(turns), self.transcript.by_turn
        hidden = tuple(reply.number for turn in turns if (reply := by_turn.get(turn.key)) and reply.number)
        turns = [replace(turn, withheld=True, hidden=hidden) for turn in turns]
        replies = self._take(turns)
        in_doubt = {reply.key for reply in replies if reply.awaits_its_form}
        self._await(form_turn(turn, self.transcript) for turn in turns if turn.key in in_doubt)
        return self._reveal(replies)

    def _reveal(self, replies: list[Message]) -> list[Message]:
        if any(reply.number is None for reply in replies):
            raise _Due(Reveal())
        for reply in replies:
            if reply.marks.signal is Signal.BLOCKED and reply.phase not in FINAL_PHASES:
                raise _Blocked(reply)
        return replies

    def end_round(self, round_: int) -> None:
        """Marks the end of a round. The CSO then takes a turn, if it is set to speak after each round."""
        if self.setup.cso_each_round and (turn := cso_turn(self.setup, self.transcript, round_, take=0)):
            self._await([turn])

    def _take(self, turns: Sequence[Turn]) -> list[Message]:
        replies = [self.transcript.by_turn.get(turn.key) for turn in turns]
        self._await(turn for turn, reply in zip(turns, replies, strict=True) if reply is None)
        return [reply for reply in replies if reply]

    def _await(self, turns: Iterable[Turn]) -> None:
        """Stops the replay at these turns, unless all their seats are skipped."""
        if next(self._steps) > 2 * MOST_STEPS:  # a step may come here twice, for its turns and for their forms
            raise ValueError(f"Its script has not ended after {MOST_STEPS:,} steps. Does a loop lack its end?")
        transcript = self.transcript
        due = tuple(turn for turn in turns if turn.seat.id not in transcript.skipped)
        if not due:
            return
        if any(not 0 <= turn.round <= MOST_ROUNDS + 1 for turn in due):
            raise ValueError(f"Its script asks for a round past the last, which is {MOST_ROUNDS}.")
        if transcript.entries(Exhausted):
            due = ()
        elif not self.final and (wrap_ups := transcript.entries(WrapUp)):
            due = tuple(turn for turn in due if _survives_wrap_up(turn, wrap_ups[-1]))
        if due:
            raise _Due(Speak(due, self.final))
        if any(each.number is None and self.final == (each.phase in FINAL_PHASES) for each in transcript.messages):
            raise _Due(Reveal())
        raise _CutShort


def _survives_wrap_up(turn: Turn, wrap_up: WrapUp) -> bool:
    """Whether a turn is still taken after a wrap-up: one in progress is, and a model's second call for its form."""
    return turn.seat.kind == "model" and not wrap_up.for_budget if turn.reask else turn.key in wrap_up.waits_for


@dataclass(frozen=True)
class Format:
    """The rules of a discussion: its roles, who speaks when, and how the result is drawn from the transcript.

    `script` runs the discussion, `ending` runs the turns that write the result, and `conclude` returns that result.
    """

    name: str
    roles: tuple[Role, ...]  # the lead first
    script: Callable[[Course], None]
    ending: Callable[[Course], None]  # the turns that write the result, however the script came to an end
    conclude: Callable[[Course], Conclusion]
    blind_first: bool
    has_verdict: bool = False  # it ends agreed or not, so `run --check` can gate on it
    has_findings: bool = False  # it reviews a diff, and its objections are shown at their lines and exported as SARIF
    computes: bool = False  # its seats have run_python, unless they name their tools
    has_sections: bool = False  # a scenario may name the sections of its document
    tallies: Callable[[Course], Sequence[Tally]] | None = None  # of the ballots that have closed
    standing: Callable[[Course], Standing | None] | None = None  # its answers form positions
    shortlist: Callable[[Tally], Sequence[Placing]] | None = None  # its ballot is on ideas, and keeps these
    internal: bool = False  # it serves another feature, and no scenario can name it
    fixed_rounds: int | None = None  # of a course that the session's rounds do not change
    usual_rounds: int = 3
    fewest_seats: int = 2
    ends: str = "The discussion ends after round {rounds}, or sooner if nobody has anything to add."

    @property
    def sided_role(self) -> Role | None:
        """The role whose seats each argue a side, if there is one."""
        return next((role for role in self.roles if role.takes_side), None)

    def role(self, name: str) -> Role:
        return next(role for role in self.roles if role.name == name)

    def next_step(self, setup: Setup, transcript: Transcript) -> Step:
        """Replays the format over the transcript, and returns what is due: `Speak`, `Reveal` or `Finish`."""
        try:
            return with_interjections(setup, transcript, self._own_step(Course(setup, transcript)))
        except Exception as error:  # a plugin's fault must halt its own session, and leave the record readable
            frames = extract_tb(error.__traceback__)
            place = next((each for each in reversed(frames) if each.filename != __file__), frames[-1])
            cause = f"{type(error).__name__} in {place.name}(), line {place.lineno}: {error}"
            return Speak((), problem=f"The format {self.name} failed with {cause}"[:1000])

    def _own_step(self, course: Course) -> Step:
        try:
            with suppress(_CutShort):
                self.script(course)
            with suppress(_CutShort):
                self.ending(replace(course, final=True))
        except _Due as due:
            return due.step
        except _Blocked as blocked:
            return Finish(EndReason.BLOCKED, self.conclude(course), blocked.message)
        conclusion, transcript = self.conclude(course), course.transcript
        if transcript.entries(Exhausted) or any(entry.for_budget for entry in transcript.entries(WrapUp)):
            return Finish(EndReason.BUDGET, conclusion)
        if conclusion.answer or conclusion.positions or conclusion.appendix:
            return Finish(EndReason.COMPLETED, conclusion)
        return Finish(EndReason.FAILED)  # the seats that could have given a result were all skipped
