"""The collaboration format: seats work toward one deliverable, which code checks for the scenario's sections."""

import re
from dataclasses import replace

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.lines import split_lines
from rooms.protocol.rotation import closing_or_last_words, rotate
from rooms.protocol.steps import Conclusion
from rooms.protocol.transcript import Message, Seat, Setup

USUAL_SECTIONS = ("Conclusion", "Reasons", "Disagreements", "Next steps")
FACILITATOR = Role(
    "facilitator",
    "You keep the work aimed at the deliverable, and write it at the end. You may contribute, but the deliverable "
    "holds what the group found, with its disagreements, not only what you think.",
    persona="moderator",
    closes=True,
)
COLLABORATOR = Role(
    "collaborator",
    "You supply the substance of the deliverable. Add to what is sound, correct what is wrong, and fill the gap that "
    "nobody else has.",
    most=4,
    usual=2,
)

OPENING = (
    "The deliverable will have these sections: {sections}. In a few sentences, say what it must settle, and what you "
    "need from the others first. Do not hint at the outcome."
)
FIRST_ROUND = "Give your own contribution to the deliverable, whose sections are: {sections}."
LATER_ROUND = "Take up what the facilitator asked for. Correct or extend what others wrote, and do not repeat it."
BETWEEN_ROUNDS = (
    "Say briefly what is settled, and which section is still weak or disputed. Ask named seats for what is missing."
)
DELIVER = (
    "Write the deliverable, for a reader who missed the session. Begin with its upshot, in one or two sentences. Then "
    "use these Markdown headings, word for word and in this order:\n{headings}\n\nIf the session found nothing for a "
    "section, say so under its heading. Keep any disagreement that stands, and cite messages by number, like #3."
)
SEND_BACK = "The deliverable lacks these headings:\n{headings}\n\nWrite all of it again, with every heading as given."


def _script(course: Course) -> None:
    sections = "; ".join(_sections(course.setup))

    def task(_seat: Seat, round_: int) -> str:
        return FIRST_ROUND.format(sections=sections) if round_ == 1 else LATER_ROUND

    rotate(
        course,
        lead=course.lead(FACILITATOR),
        members=course.setup.having(COLLABORATOR.name),
        opening=OPENING.format(sections=sections),
        task=task,
        between_rounds=BETWEEN_ROUNDS,
    )


def _ending(course: Course) -> None:
    facilitator = course.lead(FACILITATOR)
    deliverable = course.close(facilitator, DELIVER.format(headings=_headings(_sections(course.setup))))
    if deliverable and (missing := _missing(course.setup, deliverable)):
        course.close(facilitator, SEND_BACK.format(headings=_headings(missing)), take=1)


def _conclude(course: Course) -> Conclusion:
    conclusion = closing_or_last_words(course)
    if conclusion.answer and (missing := _missing(course.setup, conclusion.answer)):
        return replace(conclusion, notices=(f"The deliverable lacks these sections: {'; '.join(missing)}.",))
    return conclusion


def _sections(setup: Setup) -> tuple[str, ...]:
    return setup.sections or USUAL_SECTIONS


def _headings(sections: tuple[str, ...]) -> str:
    return "\n".join(f"## {section}" for section in sections)


def _missing(setup: Setup, deliverable: Message) -> tuple[str, ...]:
    """Returns the required sections that the deliverable lacks.

    A section counts if a heading has its name, or if a line opens with it in bold or before a colon.
    """
    labels = []
    for text in (line.text.strip() for line in split_lines(deliverable.content) if line.own):
        if label := re.match(r"#{1,6}\s.*|[-\d.\s]{0,6}(?:\*\*.+?\*\*|[^:：]{1,60}[:：])", text):
            labels.append(_words(label[0]))
    return tuple(name for name in _sections(setup) if not any(_words(name) in label for label in labels))


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


COLLABORATION = Format(
    "collaboration",
    (FACILITATOR, COLLABORATOR),
    _script,
    _ending,
    _conclude,
    blind_first=False,
    computes=True,
    has_sections=True,
)
