"""The shape that moderated discussions share: an opening, and rounds of the members."""

from collections.abc import Callable, Sequence

from rooms.protocol.course import Course
from rooms.protocol.steps import Conclusion, Turn
from rooms.protocol.transcript import Message, Phase, Seat, Signal


def rotate(
    course: Course,
    *,
    lead: Seat | None,
    members: Sequence[Seat],
    opening: str,
    task: Callable[[Seat, int], str],
    between_rounds: str = "",
) -> None:
    """Runs a moderated discussion: the lead's opening, then rounds of the members until the last, or all is said."""

    def lead_is_done(phase: Phase, round_: int, lead_task: str) -> bool:
        return is_done(course.say(Turn(lead, phase, round_, lead_task)) if lead and lead_task else None)

    round_ = 0
    over = lead_is_done(Phase.OPENING, round_, opening)
    while not over:
        round_ += 1
        turns = [Turn(seat, Phase.DISCUSSION, round_, task(seat, round_)) for seat in members]
        replies = course.blind(turns) if round_ == 1 and course.setup.blind_first else course.in_turn(turns)
        course.end_round(round_)
        over = (
            round_ == course.setup.rounds
            or has_run_dry(replies)
            or lead_is_done(Phase.MODERATION, round_, between_rounds)
        )


def is_done(reply: Message | None) -> bool:
    return reply is not None and reply.marks.signal is Signal.DONE


def has_run_dry(replies: Sequence[Message]) -> bool:
    """Whether the replies all say DONE, or all nearly repeat earlier messages."""
    return all(map(is_done, replies)) or all(reply.marks.echo for reply in replies)


def closing_or_last_words(course: Course) -> Conclusion:
    """Concludes with the closing message, or else with each seat's last statement as its position."""
    transcript = course.transcript
    if closing := transcript.posted_in(Phase.CLOSING):
        return Conclusion(answer=closing[-1])
    # A bare DONE ends a seat's part without being its position.
    statements = {
        message.seat: message for message in transcript.posted_in(Phase.DISCUSSION) if message.content != "DONE"
    }
    return Conclusion(positions=tuple(statements.values()) or transcript.last_words(Phase.DISCUSSION))
