"""Writes typed fields into their message, as marker lines, so that other seats and every export have them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rooms.protocol.fields import FormFields
from rooms.protocol.forms import AnswerForm, BallotForm, Form, ReviewForm
from rooms.protocol.lines import Line, joined
from rooms.protocol.transcript import Marks


def spelt_out(lines: Sequence[Line], fields: FormFields, marks: Marks) -> tuple[str, Marks]:
    """Returns the text with the typed fields appended as marker lines, and the marks with those lines' numbers."""
    content, form = joined(lines), marks.form
    if any(line.stray and line.text.lstrip().startswith(("```", "~~~")) for line in lines):
        content += "\n```"
    if isinstance(form, ReviewForm):
        typed, objections = [each.as_raised() for each in fields.objections], []
        for each in form.objections:
            if each in typed:
                each = replace(each, line=content.count("\n") + 2 if content else 0)
                fix = f"\n\nFix:\n{each.fix}" * bool(each.fix)
                content = f"{content}\n\nOBJECTION: [{each.severity}] {each.detail}{fix}".lstrip()
            objections.append(each)
        marks = replace(marks, form=replace(form, objections=tuple(objections)))
    said = {line.text.strip() for line in lines}
    return "\n\n".join([content, *(each for each in _marker_lines(form, fields) if each not in said)]).strip(), marks


def _marker_lines(form: Form | None, fields: FormFields) -> Iterator[str]:
    match form:
        case ReviewForm():
            yield from (f"{each.resolution.upper()}: {each.id.upper()}" for each in fields.closes)
            yield "AGREED" if form.accepts else "NOT AGREED"
        case BallotForm():
            yield f"RANKING: {', '.join(form.ranking) or 'none'}"
        case AnswerForm():
            yield f"Answer: {form.conclusion}"
