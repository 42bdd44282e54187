"""What a chair does when its session is wrapped up before any member has answered."""

from rooms.protocol.course import Course
from rooms.protocol.steps import Conclusion
from rooms.protocol.transcript import Phase, Seat, WrapUp

TASK = "The session is ending, and no member has answered. Answer the question yourself, and say what is unsure."
NOTICE = "No member had answered, so this is the chair's own answer, and nobody confirmed it."


def answer_alone(course: Course, chair: Seat | None) -> None:
    if course.transcript.entries(WrapUp):
        course.close(chair, TASK)


def lone_answer(course: Course) -> Conclusion:
    closing = next(iter(course.transcript.last_words(Phase.CLOSING)), None)
    return Conclusion(answer=closing, notices=(NOTICE,) * bool(closing))
