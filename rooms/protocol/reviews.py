"""What the formats with objections share: how a review is asked for, and what it is reminded of."""

from collections.abc import Iterator, Sequence

from rooms.protocol.forms import Source
from rooms.protocol.lines import one_line, quote
from rooms.protocol.objections import Objection, beyond_title, list_objections
from rooms.protocol.steps import HOW_TO_WRITE
from rooms.protocol.transcript import Message, Phase, Seat, Setup, Transcript

# The working comes first, or a small model opens with an objection or with praise, and then argues for that.
HOW_TO_REVIEW = """\
Begin with the words "My own working:", and solve the question from the start, as if you had seen no answer. Then \
compare your result with the one under review.

If the two agree, raise nothing, and end with a line that holds only AGREED.

If it has a fault, begin a line with "OBJECTION: [blocker]" and say what is wrong. Below that, give a case that \
reproduces it, and then "Fix:" and what to do instead. End with a line that holds only NOT AGREED.

A point that need not be mended first begins with "OBJECTION: [suggestion]", and goes with either verdict."""
OVERRULED = "Do not raise those again, and do not withhold agreement because of them."
LONGEST_REMINDER = 400


def review_task(
    seat: Seat, lead: str, standing: Sequence[Objection], transcript: Transcript, *, how: str, how_to_close: str
) -> str:
    parts, rules = [lead], [how]
    if own := [objection for objection in standing if objection.seat == seat.id]:
        is_inherited = any(each.review.author not in ("", seat.name) for each in own)  # in a fork
        heading = "The open objections of your seat" if is_inherited else "Your open objections"
        parts.append(listed(heading, own) + "They stay open until you close them, so do not raise them again.")
        rules.insert(0, how_to_close.format(example=own[0].id))
    if overruled := [each for each in list_objections(transcript) if each.overruled]:
        parts.append(listed("Objections that the Boss has overruled", overruled) + OVERRULED)
    return HOW_TO_WRITE.join(map("\n\n".join, (parts, rules)))


def missed_the_boss(first: Message, last: Message, transcript: Transcript) -> bool:
    """Whether the Boss spoke after `first` was begun, and before `last` was posted."""
    return any(first.seen < number < (last.number or 0) for number in transcript.from_boss)


def listed(heading: str, objections: Sequence[Objection]) -> str:
    """Lists objections for a task, quoted so that a seat's words cannot pass for a part of it."""
    return f"{heading}:\n{quote(chr(10).join(map(_reminder, objections)))}\n\n" if objections else ""


def without_a_verdict(setup: Setup, transcript: Transcript) -> Iterator[str]:
    """Yields a notice for each reviewer whose last review gave no usable form."""
    for review in transcript.last_words(Phase.REVIEW):
        if review.review.source is Source.NONE:
            name = setup.author_of(review).name
            yield f"{name}'s review (#{review.number}) was unclear, and no form could be had. It has not accepted."


def _reminder(objection: Objection) -> str:
    """Summarises an objection for a task. One from a second call is in no message, so it is given whole."""
    raised = objection.raised
    heading = f"{objection.id}: [{raised.severity}] {one_line(raised.title)[:LONGEST_REMINDER]}"
    unfound = f" (Code did not find its quote of {', '.join(raised.unfound)}.)" if raised.unfound else ""
    if objection.is_carried and (place := raised.place) and place.found is not False:
        unfound = (
            f" (Its line is now {place.label}.)"
            if place.found
            else " (The line that it quotes is gone.)" * bool(place.quote)
        )
    is_elsewhere = raised.line is not None or raised.detail == objection.review.content
    return (
        f"{heading}{unfound}\n{'' if is_elsewhere else beyond_title(raised.title, raised.detail, raised.fix)}".strip()
    )
