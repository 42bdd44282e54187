"""What a seat is asked when its markers left a doubt: in marker lines, or as JSON under a schema."""

from dataclasses import replace
from typing import Any

from rooms.protocol.fields import schema_of
from rooms.protocol.forms import FormKind
from rooms.protocol.lines import one_line
from rooms.protocol.objections import Objection, open_objections
from rooms.protocol.rankings import what_to_rank
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Transcript

LONGEST_REMINDER = 200
OPENING = "Now fill in the form for the {what} that you have just written."
RECORDED = "These objections of yours are on record already. List one again only to correct its severity:"
STILL_OPEN = "These are open from earlier reviews:"
# The finding comes first. Asked for objections first, a small model lists none, and then accepts what it refuted.
REVIEW_IN_LINES = (
    "Say in one sentence what your review found. Then reply in marker lines. For each fault that it found, write a "
    "line that begins with OBJECTION: [blocker] if it must be mended first, or else with OBJECTION: [suggestion]."
    "{closes} End with a line that holds only NOT AGREED if you found the work wrong or unsafe, and AGREED only if it "
    "can stand as it is."
)
CLOSES_IN_LINES = " For each earlier one that you close, write a line like FIXED: {id} or WITHDRAWN: {id}."
REVIEW_IN_JSON = """\
Reply with one JSON object, and nothing else. Its fields:
- "finding": what your review found, in one sentence: that the work is right, or what is wrong with it.
- "accepts": false if you found the work wrong or unsafe, and true only if it can stand as it is.
- "objections": a list of the faults that your review found. Each has "title" (one line), "detail" (why, and how to \
reproduce it), "place" (path:line, or ""), "quote" (the exact words there, or ""), "fix" (or ""), and "severity" \
("blocker" if it must be mended first, or else "suggestion").{closes}"""
CLOSES_IN_JSON = (
    '\n- "closes": a list with the earlier ones that you close. Each has "id", and "resolution" ("fixed" if the work '
    'was changed to meet it, or else "withdrawn").'
)


def form_turn(turn: Turn, transcript: Transcript) -> Turn:
    """Returns the second call for a turn, which asks for its form in marker lines."""
    return replace(turn, reask=True, task=_task(turn, transcript, as_json=False))


def under_a_schema(turn: Turn, transcript: Transcript) -> tuple[Turn, dict[str, Any]]:
    """Returns the second call reworded to ask for JSON, and its schema.

    Some servers ignore a schema, and some do not show it to the model, so the task says it too.
    """
    assert turn.form
    schema = schema_of(turn.form, letters=turn.letters, open_ids=[each.id for each in _open(turn, transcript)])
    return replace(turn, task=_task(turn, transcript, as_json=True)), schema


def _open(turn: Turn, transcript: Transcript) -> list[Objection]:
    return [each for each in open_objections(transcript) if each.seat == turn.seat.id]


def _task(turn: Turn, transcript: Transcript, *, as_json: bool) -> str:
    opening = OPENING.format(what=turn.form)
    if turn.form is FormKind.BALLOT:
        shape = 'one JSON object only. Its "ranking" lists' if as_json else 'one line only: "RANKING: " and'
        return f"{opening} Reply with {shape} {what_to_rank(turn.letters)}."
    if turn.form is FormKind.ANSWER:
        shape = 'one JSON object only. Its "conclusion" is' if as_json else 'one line only: "Answer: " and'
        listed = "".join(f"\n> {each}" for each in turn.choices)
        copy = f" If it is one of these, copy it as it stands:{listed}" * bool(listed)
        return f"{opening} Reply with {shape} your conclusion, in as few words as state it, without the reasons.{copy}"
    marked = (each for each in transcript.by_turn[turn.key].review.objections if each.line is not None)
    recorded = [f"> [{each.severity}] {one_line(each.title)[:LONGEST_REMINDER]}" for each in marked]
    earlier = _open(turn, transcript)
    reminders = [f"> {each.id}: {one_line(each.raised.title)[:LONGEST_REMINDER]}" for each in earlier]
    lists = ("\n".join([lead, *items]) for lead, items in ((RECORDED, recorded), (STILL_OPEN, reminders)) if items)
    shape, closes = (REVIEW_IN_JSON, CLOSES_IN_JSON) if as_json else (REVIEW_IN_LINES, CLOSES_IN_LINES)
    return "\n\n".join([opening, *lists, shape.format(closes=closes.format(id=earlier[0].id) if earlier else "")])
