"""A council that release 0.1.0 stored: it voted on each member's answer, and not on positions."""

from collections.abc import Sequence

from rooms.protocol.ballots import Ballot, listed
from rooms.protocol.course import Course
from rooms.protocol.tallies import Candidate, Tally
from rooms.protocol.transcript import Message, Phase, Seat, Setup


def is_former(setup: Setup) -> bool:
    return setup.rounds == 2


def hold_ballots(course: Course, members: Sequence[Seat], criterion: str) -> None:
    """Holds its first ballot, and its second if that had begun."""
    begun = {1, *(each.round for each in course.transcript.messages if each.phase is Phase.BALLOT)}
    for ballot in _ballots(course):
        if ballot.round in begun:
            ballot.hold(members, criterion)


def tallies(course: Course) -> list[Tally]:
    return [tally for ballot in _ballots(course) if (tally := ballot.tally())]


def last_answers(course: Course) -> tuple[Message, ...]:
    return tuple(each.source for each in _ballots(course)[-1].candidates)


def appendix(course: Course) -> str:
    parts = []
    for heading, tally in zip(("of the blind answers", "after the discussion"), tallies(course), strict=False):
        answers = (each.candidate for each in tally.placings)
        names = {each.label: f"{course.setup.author_of(each.source).name}, {each.label}" for each in answers}
        parts.append(
            f"## Tally {heading}\n\n{listed(tally.placings, names) if tally.counted else 'No ballot was valid.'}"
        )
    return "\n\n".join(parts)


def _ballots(course: Course) -> list[Ballot]:
    ballots = []
    answers: dict[int, Message] = {}
    for round_, phase in enumerate((Phase.ANSWER, Phase.DISCUSSION), 1):
        answers |= {each.seat: each for each in course.transcript.posted_in(phase) if each.content != "DONE"}
        candidates = [Candidate(f"#{each.number}", each.content, each, each.seat) for each in answers.values()]
        ballots.append(Ballot(course, round_, candidates))
    return ballots
