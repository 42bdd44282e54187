"""The synthesis format: blind answers, and a chair who compares them and writes one answer."""

import re
from itertools import combinations

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.forms import FormKind
from rooms.protocol.lines import split_lines
from rooms.protocol.lone_chair import answer_alone, lone_answer
from rooms.protocol.positions import list_positions
from rooms.protocol.standing import Firmness, Standing, agreement, caveats, notices_about, positions_of
from rooms.protocol.steps import CONCLUDE, Conclusion, Turn
from rooms.protocol.transcript import Message, Phase

CHAIR = Role(
    "chair",
    "You compare the members' answers, and write the best one that they allow. You weigh a point by its reasons and "
    "its evidence, not by how many made it.",
    persona="moderator",
    closes=True,
)
MEMBER = Role("member", "You give the best answer that you can, by yourself.", fewest=2, most=6, usual=3)

ANSWER = "Answer the question in full, as if yours were the only answer. Do not say who you are." + CONCLUDE
PARTS = ("Where they agree", "Where they contradict each other", "What only one saw", "What none covered")
CLOSING = """\
Write one answer that is better than any of these: keep what is right in each, and mend what is wrong. Begin with it, \
under no heading. It must stand by itself, for a reader who has seen no other.

Then compare the answers, in a few bullet points under each of these four headings, in the language of the question:

{headings}

Refer to an answer by its number, like #2, never by its author. For a contradiction, say which side you took and why. \
Where there is nothing to report, say so in a word.""".format(headings="\n".join(f"## {each}" for each in PARTS))
_HEADING = re.compile(r"\s*(?:#{1,6}\s|(?:[-*]\s+|\d\.\s+)?\*\*[^*]+\*\*)")


def without_comparison(closing: str) -> str:
    """Returns the chair's answer alone. Headings in another language could be the answer's own, and so stay."""
    lines = split_lines(closing)
    headings = (at for at, line in enumerate(lines) if line.own and _HEADING.match(line.text))
    end = next((at for at in headings if PARTS[0].casefold() in lines[at].text.casefold()), None)
    return "\n".join(line.text for line in lines[:end]).strip().removesuffix("\n---").strip() or closing


def _script(course: Course) -> None:
    members = course.setup.having(MEMBER.name)
    turns = [Turn(seat, Phase.ANSWER, 1, ANSWER, form=FormKind.ANSWER, may_lack_its_form=True) for seat in members]
    course.blind(turns) if course.setup.blind_first else course.in_turn(turns)
    course.end_round(1)


def _ending(course: Course) -> None:
    if (chair := course.lead(CHAIR)) and (answers := _answers(course)):
        pinned = tuple(each.number for each in answers)
        course.say(Turn(chair, Phase.CLOSING, 1, CLOSING, long_form=True, pinned=pinned))
    else:
        answer_alone(course, chair)


def _conclude(course: Course) -> Conclusion:
    if not (standing := _standing(course)):
        return lone_answer(course)
    appendix = f"{standing.how_firm}\n\n{positions_of(standing, course.setup)}"
    if not (closing := next(iter(course.transcript.last_words(Phase.CLOSING)), None)):
        return Conclusion(positions=_answers(course), appendix=appendix)
    headings = sum(bool(line.own and _HEADING.match(line.text)) for line in split_lines(closing.content))
    notice = "The chair left out parts of the comparison, so read the answers themselves."
    notices = (*[notice] * (headings < len(PARTS)), *notices_about(standing.positions, course.setup, course.transcript))
    return Conclusion(answer=closing, appendix=appendix, notices=notices)


def _answers(course: Course) -> tuple[Message, ...]:
    return tuple(each for each in course.transcript.posted_in(Phase.ANSWER) if each.marks.form)


def _standing(course: Course) -> Standing | None:
    """It has no conclusion in one line: the chair's answer is its own, and may be none of the members'."""
    positions = sorted(list_positions(course.transcript), key=lambda each: -len(each.held))
    if not positions:
        return None
    answers = _answers(course)
    if len(positions) == 1:
        firmness, words = agreement(positions[0], course.setup, len(course.setup.having(MEMBER.name)))
        said = f"The conclusion was “{positions[0].conclusion}”. " * positions[0].is_stated  # the chair's may differ
        return Standing(positions, (), "", firmness, f"{words} {said}{caveats(positions[0])}".strip())
    plain = [each.answer.meaning for each in answers if each.answer.meaning.is_plain]
    if any(one.contradicts(other) for one, other in combinations(plain, 2)):
        words = f"Split: the {len(answers)} answers came to different conclusions, and there was no vote."
        return Standing(positions, (), "", Firmness.SPLIT, words)
    kind = "independent answers" if course.setup.blind_first else "answers, each written after reading those before"
    return Standing(positions, (), "", Firmness.COMPARED, f"It draws on {len(answers)} {kind}. There was no vote.")


SYNTHESIS = Format(
    "synthesis",
    (CHAIR, MEMBER),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    computes=True,
    standing=_standing,
    fixed_rounds=1,
    fewest_seats=3,
    ends="The session ends with the chair's answer, after one round.",
)
