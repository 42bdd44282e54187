"""The roundtable format: a moderator frames the question and sums up; the members argue from their own angles."""

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.rotation import closing_or_last_words, rotate
from rooms.protocol.transcript import Seat

MODERATOR = Role(
    "moderator",
    "You frame the question and, at the end, write the answer that the team takes away. You argue for nothing "
    "yourself, and you never smooth a disagreement into a consensus that was not reached.",
    persona="moderator",
    closes=True,
)
MEMBERS = (
    Role(
        "skeptic",
        "You find where the favoured answer breaks: the untested assumption, the hidden cost, the case that nobody "
        "considered. With each doubt, say what would lay it to rest.",
        fewest=0,
        most=3,
        persona="skeptic",
    ),
    Role(
        "idea_generator",
        "You widen the choice. Offer options that the others have not, concrete enough to try, and say which of "
        "them you would bet on.",
        fewest=0,
        most=3,
        persona="idea-generator",
    ),
    Role(
        "analyst",
        "You weigh the options against the criteria that matter, with numbers where they can be had. Keep apart "
        "what is known, what is estimated and what is guessed.",
        fewest=0,
        most=3,
        persona="analyst",
    ),
)

OPENING = (
    "Open the meeting in a few sentences. Say what has to be decided, and name the two or three questions on which "
    "the answer turns. Do not hint at an answer."
)
FIRST_ROUND = "Give your own answer to the question, and the main reasons for it."
LATER_ROUND = (
    "Take up the point on which you most disagree with another seat, name that seat, and say why. If someone has "
    "changed your mind, say who and how. Do not go over what is already agreed."
)
LAST_ROUND = "This is the last round. Say what you now recommend, and what you still dispute and why."
CLOSING = (
    "Close the meeting for a reader who missed it. Begin with the answer, in one or two sentences. Then, under short "
    "headings and in bullet points: the reasons that held up; who still disagrees, and why; and what to do next. "
    "Cite messages by number, like #3. Add no argument that no seat made."
)


def _script(course: Course) -> None:
    def task(_seat: Seat, round_: int) -> str:
        if round_ == 1:
            return FIRST_ROUND
        return LAST_ROUND if round_ == course.setup.rounds else LATER_ROUND

    rotate(
        course,
        lead=course.lead(MODERATOR),
        members=course.setup.having(*(role.name for role in MEMBERS)),
        opening=OPENING,
        task=task,
    )


def _ending(course: Course) -> None:
    course.close(course.lead(MODERATOR), CLOSING)


ROUNDTABLE = Format(
    "roundtable", (MODERATOR, *MEMBERS), _script, _ending, closing_or_last_words, blind_first=True, fewest_seats=3
)
