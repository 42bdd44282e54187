"""Turns what a seat wrote into what is posted under its name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from rooms.protocol.defences import read_defence, read_rebuttals
from rooms.protocol.fields import FormFields
from rooms.protocol.form_reader import Written, from_fields, from_markers, from_second_call
from rooms.protocol.formats import format_named
from rooms.protocol.forms import AnswerForm, BallotForm, Form, FormKind, ReviewForm, SecondCall, Source
from rooms.protocol.lines import Line, joined, narrowed, one_line, split_lines
from rooms.protocol.markers import find_ideas, find_merges, find_signal, is_marker
from rooms.protocol.objections import list_objections
from rooms.protocol.review_markers import is_review_marker
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Marks, Phase, Seat, Setup, Signal, Transcript
from rooms.protocol.verdict_markers import verdict_in

RESERVED_NAMES = ("Boss", "CSO")
NO_FIELDS = FormFields()
LONGEST_REASON = 500
NEAR_COPY = 0.85  # the share of word pairs that two messages have in common
# Scripts from U+2E80 up are written without spaces, so each character counts as a word.
_WORD = re.compile(r"[^\W\u2e80-\U0010ffff]+|\w")


@dataclass(frozen=True)
class Reply:
    content: str
    marks: Marks
    cut: str = ""  # what followed, from the first line written as someone else


def read_reply(
    text: str,
    turn: Turn,
    setup: Setup,
    transcript: Transcript,
    *,
    truncated: bool = False,
    fields: FormFields = NO_FIELDS,
    signal: Signal | None = None,
) -> Reply:
    """Of a model, an agent or a person. For a second call, the marks are those of the message that it is about.

    Raises `Invalid` for typed fields that do not fit, and for a person's turn that is unclear.
    """
    written = _own_words(text, turn, setup, truncated)
    is_typed = bool(fields.given) or (turn.form is FormKind.BALLOT and fields.ranking is not None)
    is_checked = is_typed or turn.seat.kind == "human"
    if turn.reask:
        first, content = transcript.by_turn[turn.key].marks, joined(written.lines)
        form = (
            from_fields(written, fields, turn, transcript)
            if is_checked
            else from_second_call(written, turn, transcript)
        )
        asked = replace(first.second_call or SecondCall(""), reply=content)
        return Reply(content, replace(first, form=form or first.form, second_call=asked))

    marks = _signal(written, signal)
    if marks.signal is Signal.DONE and find_signal(written.lines)[0] is Signal.DONE:
        written = replace(written, lines=split_lines(joined(written.lines[:-1]) or "DONE"))
    content = joined(written.lines)
    if marks.signal is Signal.BLOCKED or (marks.signal and content == "DONE" and turn.form is FormKind.ANSWER):
        marks = replace(marks, form=_without_a_decision(written, turn, transcript))
    elif is_checked:
        marks = replace(marks, form=from_fields(written, fields, turn, transcript))
    elif turn.form:
        form, second_call = from_markers(written, turn, transcript)
        marks = replace(marks, form=form, second_call=second_call)
    marks = _with_other_marks(marks, written, turn, transcript)
    if marks.form and marks.form.source is Source.TYPED:
        content, marks = _spelt_out(written.lines, fields, marks.form, marks)
    echo = any(_is_near_copy(content, earlier.content) for earlier in transcript.posted.values() if earlier.seat)
    return Reply(content, replace(marks, echo=echo), cut=joined(written.cut))


def is_pass(content: str) -> bool:
    return bool(re.fullmatch(r"[\W_]*pass[\W_]*", content, re.IGNORECASE) or re.match(r"[*_]*PASS\b", content))


def _own_words(text: str, turn: Turn, setup: Setup, truncated: bool) -> Written:
    own_names, text = _names([turn.seat]), text.strip()
    if label := _speaker_label(own_names).match(narrowed(text)):
        text = text[label.end() :].strip()
    topics = {role.name for role in format_named(setup.format).roles if role.is_a_topic}
    others = (_names(setup.seats) | {name.casefold() for name in RESERVED_NAMES}) - own_names
    roles, other = {name for seat in setup.seats for name in (seat.role, seat.title)}, _speaker_label(others)

    def speaks_as_another(line: Line) -> bool:
        if not (label := other.match(line.narrow) if line.own else None):
            return False
        name, rest = label["name"].casefold(), line.text[label.end() :].strip()
        if verdict_in(Line(rest, own=True)):
            return True
        # "**Security**: …" heads a part of the seat's own turn, and so may any role's name in a review.
        is_a_heading = name in roles and turn.form is FormKind.REVIEW and re.search(r"[#*_]", label[0])
        if name in topics or (is_a_heading and not re.match(r"(?:I|We)\b", rest)):
            return False
        return not (is_marker(line) or (is_review_marker(line) and verdict_in(line) is None))

    lines = split_lines(text)
    end = next((index for index, line in enumerate(lines) if speaks_as_another(line)), len(lines))
    if end == len(lines):
        return Written(lines, (), truncated)
    return Written(split_lines(joined(lines[:end])), lines[end:])


def _signal(written: Written, given: Signal | None) -> Marks:
    signal, because = (None, "") if written.truncated else find_signal(written.lines)
    if given and given is not signal:
        signal, because = given, one_line(joined(written.lines))[:LONGEST_REASON] * (given is Signal.BLOCKED)
    return Marks(signal=signal, blocked_because=because)


def _without_a_decision(written: Written, turn: Turn, transcript: Transcript) -> Form | None:
    """A seat that cannot go on is not asked again. The objections that it marked still count."""
    form = from_markers(written, turn, transcript)[0] if turn.form is FormKind.REVIEW else None
    if isinstance(form, ReviewForm):
        return ReviewForm(False, tuple(each for each in form.objections if each.line is not None))
    return None


def _with_other_marks(marks: Marks, written: Written, turn: Turn, transcript: Transcript) -> Marks:
    match turn.phase:
        case Phase.REVIEW:
            return replace(marks, incomplete=written.may_lack_objections)
        case Phase.IDEAS:
            return replace(marks, ideas=find_ideas(written.lines))
        case Phase.MERGE:
            return replace(marks, merges=find_merges(written.lines))
        case Phase.DEFENCE | Phase.ANSWER if known := {each.number for each in list_objections(transcript)}:
            if turn.phase is Phase.DEFENCE:
                return replace(marks, defences=read_defence(written.lines, known))
            defences, rebuttals = read_rebuttals(written.lines, known)
            return replace(marks, defences=defences, rebuttals=rebuttals)
    return marks


def _spelt_out(lines: Sequence[Line], fields: FormFields, form: Form, marks: Marks) -> tuple[str, Marks]:
    """Adds what was typed to the text, in marker lines, so that other seats and every export have it."""
    content = joined(lines)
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


def _marker_lines(form: Form, fields: FormFields) -> Iterator[str]:
    match form:
        case ReviewForm():
            yield from (f"{each.resolution.upper()}: {each.id.upper()}" for each in fields.closes)
            yield "AGREED" if form.accepts else "NOT AGREED"
        case BallotForm():
            yield f"RANKING: {', '.join(form.ranking) or 'none'}"
        case AnswerForm():
            yield f"Answer: {form.conclusion}"


def _names(seats: Iterable[Seat]) -> set[str]:
    return {name.casefold() for seat in seats for name in (seat.name, seat.role, seat.title)}


def _speaker_label(names: set[str]) -> re.Pattern[str]:
    """Matches `Analyst:`, `**Analyst (analyst):**` or `[#3] Analyst:`. A list item only reports on a seat."""
    choices = "|".join(re.escape(narrowed(name)) for name in sorted(names))
    return re.compile(
        rf"\s*+(?:#{{1,6}}\s+)?[*_]*+(?:\[#\d+\]\s*)?\[?(?P<name>{choices})\]?[*_]*+(?:\s*\([^()\n]*\))?[*_]*+\s?:[*_]*",
        re.IGNORECASE,
    )


def _is_near_copy(text: str, earlier: str) -> bool:
    ours, theirs = _word_pairs(text), _word_pairs(earlier)
    return 2 * len(ours & theirs) >= NEAR_COPY * (len(ours) + len(theirs))


@lru_cache(maxsize=512)
def _word_pairs(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise(["", *_WORD.findall(text.casefold()), ""])))
