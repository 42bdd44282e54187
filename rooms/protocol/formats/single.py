"""The single format: one model gives one reply."""

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.steps import Conclusion, Turn
from rooms.protocol.transcript import Phase

ASSISTANT = Role("assistant", "You answer the question directly, and as fully as it needs.")


def _ending(course: Course) -> None:
    course.say(Turn(course.setup.seats[0], Phase.ANSWER, 1, "Answer the question.", long_form=True))


def _conclude(course: Course) -> Conclusion:
    return Conclusion(answer=next(iter(course.transcript.last_words(Phase.ANSWER)), None))


SINGLE = Format(
    "single",
    (ASSISTANT,),
    lambda _: None,
    _ending,
    _conclude,
    blind_first=False,
    fixed_rounds=1,
    fewest_seats=1,
    ends="The session ends with your reply.",
)
