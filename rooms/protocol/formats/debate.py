"""Each debater holds a side. A moderator, if there is one, keeps them to the question and wraps up."""

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.rotation import closing_or_last_words, rotate
from rooms.protocol.sides import FOR_AND_AGAINST
from rooms.protocol.transcript import Seat

MODERATOR = Role(
    "moderator",
    "You keep the debaters to the question and make them answer each other. You take no side and name no winner.",
    fewest=0,
    usual=0,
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
        return "the answer is yes" if seat.side == FOR_AND_AGAINST[0] else "the answer is no"
    return f'"{seat.side}" is the right choice'


def _script(course: Course) -> None:
    def task(seat: Seat, round_: int) -> str:
        if round_ == 1:
            return f"Give your opening statement. Argue that {_position(seat)}, with your two best reasons."
        if round_ == course.setup.rounds:
            return (
                "Give your closing statement, for a reader who missed the debate. Answer the best point made "
                f"against you, and say why {_position(seat)}."
            )
        return f"Rebut the other side's last argument. Then give one new reason why {_position(seat)}."

    rotate(
        course,
        lead=next(iter(course.setup.having(MODERATOR.name)), None),
        members=course.setup.having(DEBATER.name),
        opening=OPENING,
        task=task,
        between_rounds=BETWEEN_ROUNDS,
        closing=CLOSING,
    )


DEBATE = Format("debate", (MODERATOR, DEBATER), _script, closing_or_last_words, blind_first=False)
