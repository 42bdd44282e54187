"""Lets a format be written as a plain script of who speaks when.

The script is replayed over the transcript from its first line each time. A turn that has been taken returns its
message; the first that has not stops the replay, and is the next step.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from rooms.protocol.steps import Conclusion, EndReason, Finish, Reveal, Speak, Step, Turn
from rooms.protocol.transcript import Message, Phase, Setup, Signal, Transcript

# Nothing follows these, so BLOCKED has nothing left to stop.
FINAL_PHASES = (Phase.CLOSING, Phase.MANIFESTO)


class _Due(Exception):
    def __init__(self, step: Speak | Reveal) -> None:
        self.step = step


class _Blocked(Exception):
    def __init__(self, message: Message) -> None:
        self.message = message


@dataclass(frozen=True)
class Course:
    setup: Setup
    transcript: Transcript

    def say(self, turn: Turn) -> Message | None:
        """One seat speaks. None if it was skipped."""
        replies = self.reveal(self._take([turn]))
        return replies[0] if replies else None

    def in_turn(self, turns: Iterable[Turn]) -> list[Message]:
        return [reply for turn in turns if (reply := self.say(turn))]

    def blind(self, turns: Iterable[Turn]) -> list[Message]:
        return self.reveal(self.withhold(turns))

    def withhold(self, turns: Iterable[Turn]) -> list[Message]:
        """The seats write at the same time, and their replies stay hidden until `reveal`."""
        return self._take([replace(turn, withheld=True) for turn in turns])

    def reask(self, turns: Iterable[Turn]) -> None:
        self._await(
            replace(turn, reask=True) for turn in turns if (turn.seat.id, turn.round) not in self.transcript.reasks
        )

    def reveal(self, replies: list[Message]) -> list[Message]:
        if any(reply.number is None for reply in replies):
            raise _Due(Reveal())
        for reply in replies:
            if reply.marks.signal is Signal.BLOCKED and reply.phase not in FINAL_PHASES:
                raise _Blocked(reply)
        return replies

    def _take(self, turns: Sequence[Turn]) -> list[Message]:
        replies = [self.transcript.by_turn.get((turn.seat.id, turn.phase, turn.round)) for turn in turns]
        self._await(turn for turn, reply in zip(turns, replies, strict=True) if reply is None)
        return [reply for reply in replies if reply]

    def _await(self, turns: Iterable[Turn]) -> None:
        if due := tuple(turn for turn in turns if turn.seat.id not in self.transcript.skipped):
            raise _Due(Speak(due))


@dataclass(frozen=True)
class Role:
    name: str
    duty: str
    fewest: int = 1
    most: int = 1
    usual: int = 1  # in the cast of a scenario that lists no seats
    persona: str = ""  # likewise
    takes_side: bool = False


@dataclass(frozen=True)
class Format:
    name: str
    roles: tuple[Role, ...]  # the lead first
    script: Callable[[Course], None]
    conclude: Callable[[Transcript], Conclusion]
    blind_first: bool
    has_verdict: bool = False
    fewest_seats: int = 2

    @property
    def sided_role(self) -> Role | None:
        return next((role for role in self.roles if role.takes_side), None)

    def role(self, name: str) -> Role:
        return next(role for role in self.roles if role.name == name)

    def next_step(self, setup: Setup, transcript: Transcript) -> Step:
        try:
            self.script(Course(setup, transcript))
        except _Due as due:
            return due.step
        except _Blocked as blocked:
            return Finish(EndReason.BLOCKED, self.conclude(transcript), blocked.message)
        conclusion = self.conclude(transcript)
        if conclusion.answer or conclusion.positions:
            return Finish(EndReason.COMPLETED, conclusion)
        return Finish(EndReason.FAILED)  # the seats that could have given a result were all skipped
