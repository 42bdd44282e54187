"""What the formats with objections share: a blind round of reviews, in which an unclear one is asked about once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rooms.protocol.course import Course
from rooms.protocol.objections import Objection, list_objections
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Message, Seat, Stance, Transcript

HOW_TO_RESOLVE = (
    "Close those that have been met or refuted with a line like RESOLVED: {example}. "
    "The rest stay open, so do not raise them again."
)
OVERRULED = "Do not raise those again, and do not withhold agreement because of them."


def hold_reviews(course: Course, turns: Iterable[Turn], reask: str) -> list[Message]:
    by_seat = {turn.seat.id: turn for turn in turns}
    reviews = course.withhold(by_seat.values())
    course.reask(replace(by_seat[each.seat], task=reask) for each in reviews if each.marks.stance is Stance.UNCLEAR)
    return course.reveal(reviews)


def reminders(seat: Seat, standing: Sequence[Objection], transcript: Transcript) -> list[str]:
    parts = []
    if own := [objection for objection in standing if objection.seat == seat.id]:
        parts.append(listed("Your open objections", own) + HOW_TO_RESOLVE.format(example=own[0].id))
    if overruled := [each for each in list_objections(transcript) if each.overruled]:
        parts.append(listed("Objections that the Boss has overruled", overruled) + OVERRULED)
    return parts


def missed_the_boss(first: Message, last: Message, transcript: Transcript) -> bool:
    """Whether the Boss spoke after the first was begun, and before the last was posted."""
    return any(first.seen < number < (last.number or 0) for number in transcript.from_boss)


def listed(heading: str, objections: Sequence[Objection]) -> str:
    # On one quoted line each, so that a seat's words cannot pass for part of the task.
    lines = "".join(f"> {objection.id}: {' '.join(objection.text.split())}\n" for objection in objections)
    return f"{heading}:\n{lines}\n" if objections else ""
