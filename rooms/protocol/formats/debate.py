"""The debate format: each debater holds a side. An optional moderator keeps them to the question and wraps up."""

from dataclasses import replace

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.rotation import closing_or_last_words, rotate
from rooms.protocol.sides import FOR_AND_AGAINST, sides_in, unargued
from rooms.protocol.steps import Conclusion, Turn
from rooms.protocol.transcript import Phase, Seat

MODERATOR = Role(
    "moderator",
    "You keep the debaters to the question and make them answer each other. You take no side and name no winner.",
    fewest=0,
    usual=0,
    closes=True,
)
DEBATER = Role(
    "debater",
    "You make the strongest honest case for your side, so that the team sees it at its best. Answer the other "
    "side's best point, not its weakest. Concede what is true, but do not change sides.",
    fewest=2,
    most=5,
    usual=2,
    takes_side=True,
)

OPENING = "Open the debate in a few sentences: the question, who holds which side, and what each has to show."
BETWEEN_ROUNDS = (
    "Name the strongest point of that round which went unanswered or was dodged, and put it as a direct question "
    "to the debater who owes the answer. Be brief."
)
CLOSING = (
    "Wrap up for a reader who missed the debate, without taking a side. Begin with what the choice comes down to, "
    "in one or two sentences. Then, under short headings and in bullet points: each side's best argument; what was "
    "conceded; what went unanswered; and the facts that would settle it. Cite messages by number, like #3."
)


def _position(seat: Seat) -> str:
    if seat.side in FOR_AND_AGAINST:
        # Code knows the "or" of only some languages.
        answer, option = ("yes", "first") if seat.side == FOR_AND_AGAINST[0] else ("no", "second")
        return f"the answer is {answer} (or, if the question offers a choice, its {option} option)"
    return f'"{seat.side}" is the right choice'


def _closing_statement(seat: Seat) -> str:
    return (
        "Give your closing statement, for a reader who missed the debate. Answer the best point made against you, and "
        f"say why {_position(seat)}."
    )


def _script(course: Course) -> None:
    def task(seat: Seat, round_: int) -> str:
        if round_ == 1:
            return f"Give your opening statement. Argue that {_position(seat)}, with your two best reasons."
        if round_ == course.setup.rounds:
            return _closing_statement(seat)
        return f"Rebut the other side's last argument. Then give one new reason why {_position(seat)}."

    rotate(
        course,
        lead=course.lead(MODERATOR),
        members=course.setup.having(DEBATER.name),
        opening=OPENING,
        task=task,
        between_rounds=BETWEEN_ROUNDS,
    )


def _ending(course: Course) -> None:
    if course.close(course.lead(MODERATOR), CLOSING):
        return
    # The statements are the result, so each side must have made one, and in the light of what the Boss said.
    transcript, debaters = course.transcript, course.setup.having(DEBATER.name)
    course.in_turn(Turn(seat, Phase.DISCUSSION, 1, _closing_statement(seat)) for seat in debaters)
    if late := transcript.unheard_by(each for each in transcript.posted_in(Phase.DISCUSSION) if not each.take):
        round_ = transcript.last_round
        course.in_turn(
            Turn(seat, Phase.DISCUSSION, round_, _closing_statement(seat), take=late[0]) for seat in debaters
        )


def _conclude(course: Course) -> Conclusion:
    topic, sides = course.setup.topic, [seat.side for seat in course.setup.seats if seat.side]
    notice = unargued(topic, sides) if len(sides_in(topic)) > 2 else ""  # of two, one goes only by being replaced
    speeches = course.transcript.posted_in(Phase.DISCUSSION)
    argued = {course.setup.author_of(each).side for each in speeches}
    left = [side for side in sides if side not in argued] if any(each.holder for each in speeches) else []  # by a fork
    notices = (notice, *(f"Nobody argued for “{side}”." for side in left))
    return replace(closing_or_last_words(course), notices=tuple(filter(None, notices)))


DEBATE = Format("debate", (MODERATOR, DEBATER), _script, _ending, _conclude, blind_first=False)
