"""The internal check format: one reviewer judges the brief's text, a reviewer check's case or an agent's draft."""

from dataclasses import replace

from rooms.protocol.course import Course, Format
from rooms.protocol.formats.deliberation import REVIEWER
from rooms.protocol.forms import FormKind
from rooms.protocol.reviews import HOW_TO_REVIEW, without_a_verdict
from rooms.protocol.steps import HOW_TO_WRITE, Conclusion, Turn, Verdict
from rooms.protocol.transcript import Phase

TASK = f"Review the text that the brief quotes last.{HOW_TO_WRITE}{HOW_TO_REVIEW}"


def _ending(course: Course) -> None:
    course.say(Turn(course.setup.seats[0], Phase.REVIEW, 1, TASK, form=FormKind.REVIEW))


def _conclude(course: Course) -> Conclusion:
    for review in course.transcript.last_words(Phase.REVIEW):
        verdict = Verdict.AGREED if review.review.accepts else Verdict.NO_AGREEMENT
        return Conclusion(review, verdict=verdict, notices=tuple(without_a_verdict(course.setup, course.transcript)))
    return Conclusion()


CHECK = Format(
    "check",
    (replace(REVIEWER, most=1, checks=""),),
    lambda _: None,
    _ending,
    _conclude,
    blind_first=False,
    has_verdict=True,
    internal=True,
    fixed_rounds=1,
    fewest_seats=1,
    ends="The session ends with your review.",
)
