"""The shape that moderated discussions share: an opening, rounds of the members, and a closing turn."""

from collections.abc import Callable, Sequence

from rooms.protocol.course import Course
from rooms.protocol.steps import Conclusion, Turn
from rooms.protocol.transcript import Message, Phase, Seat, Signal, Transcript


def rotate(
    course: Course,
    *,
    lead: Seat | None,
    members: Sequence[Seat],
    opening: str,
    task: Callable[[Seat, int], str],
    closing: str,
    between_rounds: str = "",
) -> None:
    def lead_is_done(phase: Phase, round_: int, lead_task: str) -> bool:
        reply = course.say(Turn(lead, phase, round_, lead_task)) if lead and lead_task else None
        return reply is not None and reply.marks.signal is Signal.DONE

    round_ = 0
    over = lead_is_done(Phase.OPENING, round_, opening)
    while not over:
        round_ += 1
        turns = [Turn(seat, Phase.DISCUSSION, round_, task(seat, round_)) for seat in members]
        replies = course.blind(turns) if round_ == 1 and course.setup.blind_first else course.in_turn(turns)
        over = (
            round_ == course.setup.rounds
            or _has_run_dry(replies)
            or lead_is_done(Phase.MODERATION, round_, between_rounds)
        )
    if lead:
        course.say(Turn(lead, Phase.CLOSING, round_, closing, long_form=True))


def _has_run_dry(replies: Sequence[Message]) -> bool:
    return all(reply.marks.signal is Signal.DONE for reply in replies) or all(reply.marks.echo for reply in replies)


def closing_or_last_words(transcript: Transcript) -> Conclusion:
    if closing := transcript.posted_in(Phase.CLOSING):
        return Conclusion(answer=closing[-1])
    # A bare DONE ends a seat's part without being its position.
    statements = {
        message.seat: message for message in transcript.posted_in(Phase.DISCUSSION) if message.content != "DONE"
    }
    return Conclusion(positions=tuple(statements.values()) or transcript.last_words(Phase.DISCUSSION))
