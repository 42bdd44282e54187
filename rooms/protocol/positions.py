"""Groups the members' answers into positions: one conclusion each, with who held it at first and who holds it now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from rooms.protocol.transcript import Message, Phase, Transcript


@dataclass(frozen=True)
class Position:
    number: int
    answers: tuple[Message, ...]  # all that came to it, in either round
    held: tuple[Message, ...] = ()  # those of them that are a seat's last
    joined_in: tuple[int, ...] = ()  # the messages in which the chair joined other wordings to it
    absorbed: tuple[int, ...] = ()  # the numbers that those had

    @property
    def id(self) -> str:
        return f"P{self.number}"

    @property
    def held_before(self) -> tuple[Message, ...]:
        return tuple(each for each in self.answers if each.phase is Phase.ANSWER)

    @property
    def is_stated(self) -> bool:
        """False for an answer whose conclusion could not be read. That agrees with no other."""
        return bool(self.answers[0].answer.conclusion)

    @property
    def conclusion(self) -> str:
        first = self.answers[0]
        return first.answer.conclusion or f"(no conclusion in one line: see #{first.number})"

    @property
    def evidence(self) -> list[int]:
        """The numbers of the evidence that its answers made or cite."""
        return sorted({number for each in self.answers for number in each.marks.checks})

    @property
    def best_case(self) -> Message:
        """The answer that speaks for it: of those that still stand, the first with the most evidence."""
        return max(self.held or self.answers, key=lambda each: len(each.marks.checks))

    def may_join(self, other: "Position") -> bool:
        """Whether the two could differ in wording alone. No chair can join 0.5 with 5, or yes with no."""
        pairs = product(self.answers, other.answers)
        differ = any(ours.answer.meaning.contradicts(theirs.answer.meaning) for ours, theirs in pairs)
        return self.is_stated and other.is_stated and not differ


def list_positions(transcript: Transcript, through_round: int = 2, *, joined: bool = True) -> list[Position]:
    """Returns the positions in the order in which they came up. `joined` includes that last round's joins."""
    positions: list[Position] = []
    last: dict[int, Message] = {}
    for message in transcript.posted.values():
        if message.round > through_round:
            continue
        if message.phase is Phase.MERGE and (joined or message.round < through_round):
            for numbers in message.marks.merges:
                positions = _joined(positions, numbers, message.number or 0)
        elif message.phase in (Phase.ANSWER, Phase.CHECK) and _is_an_answer(message):
            positions, last[message.seat] = _with_answer(positions, message), message
    standing = {each.number for each in last.values()}
    return [replace(each, held=tuple(one for one in each.answers if one.number in standing)) for each in positions]


def held(positions: Sequence[Position]) -> list[Position]:
    return [each for each in positions if each.held]


def joinable(positions: Sequence[Position], since_round: int) -> Iterator[Position]:
    """Yields the positions about which the chair has to be asked: a new one that may be another reworded, and that."""
    pairs = [
        (one.number, other.number)
        for one, other in combinations(positions, 2)
        if other.answers[0].round >= since_round and one.may_join(other)
    ]
    return (each for each in positions if any(each.number in pair for pair in pairs))


def _is_an_answer(message: Message) -> bool:
    """False for a bare DONE, with which a member keeps its answer, and for a reply that is BLOCKED."""
    return message.marks.form is not None


def _with_answer(positions: list[Position], message: Message) -> list[Position]:
    meaning = message.answer.meaning
    for index, position in enumerate(positions):
        its = [each.answer.meaning for each in position.answers]
        # A bare 2 goes with 2 hours, but must not bring in 2 minutes.
        other_unit = any(each.normal == meaning.normal and not each.is_same(meaning) for each in its)
        if any(map(meaning.is_same, its)) and not other_unit:
            return [
                *positions[:index],
                replace(position, answers=(*position.answers, message)),
                *positions[index + 1 :],
            ]
    return [*positions, Position(sum(1 + len(each.absorbed) for each in positions) + 1, (message,))]


def _joined(positions: list[Position], numbers: Sequence[int], message: int) -> list[Position]:
    named = [each for each in positions if {each.number, *each.absorbed} & {*numbers}]
    if len(named) < 2 or not all(one.may_join(other) for one, other in combinations(named, 2)):
        return positions
    answers = sorted((answer for each in named for answer in each.answers), key=lambda each: each.number or 0)
    joins = sorted({message, *(number for each in named for number in each.joined_in)})
    first, *absorbed = (number for each in named for number in (each.number, *each.absorbed))
    whole = Position(first, tuple(answers), joined_in=tuple(joins), absorbed=tuple(absorbed))
    return [whole if each.number == first else each for each in positions if each.number not in absorbed]
