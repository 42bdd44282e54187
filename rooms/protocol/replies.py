"""Turns what a seat wrote into what is posted under its name."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from rooms.protocol.answer_forms import answer_in_a_reply
from rooms.protocol.authorship import own_words
from rooms.protocol.defences import read_defence, read_rebuttals
from rooms.protocol.fields import FormFields
from rooms.protocol.form_reader import WrittenTurn, from_fields, from_markers, from_second_call
from rooms.protocol.forms import Form, FormKind, ReviewForm, SecondCall, Source
from rooms.protocol.lines import joined, one_line, split_lines
from rooms.protocol.markers import find_ideas, find_merges, find_signal
from rooms.protocol.objections import list_objections
from rooms.protocol.spelling_out import spelt_out
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Marks, Phase, Setup, Signal, Transcript

NO_FIELDS = FormFields()
LONGEST_REASON = 500
NEAR_COPY = 0.85  # the share of word pairs that two messages have in common
# Scripts from U+2E80 up are written without spaces, so each character counts as a word.
_WORD = re.compile(r"[^\W\u2e80-\U0010ffff]+|\w")


@dataclass(frozen=True)
class ParsedReply:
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
) -> ParsedReply:
    """Parses the reply of a model, an agent or a person into the content to post and its marks.

    For a second call, the marks are those of the message that it is about. Raises `Invalid` for typed fields that do
    not fit, and for a person's turn that is unclear.
    """
    written = own_words(text, turn, setup, truncated)
    is_typed = bool(fields.given) or (turn.form is FormKind.BALLOT and fields.ranking is not None)
    is_checked = is_typed or turn.seat.kind == "human"
    if turn.reask:
        first, content = transcript.by_turn[turn.key].marks, joined(written.lines)
        form = (
            from_fields(written, fields, turn, setup, transcript)
            if is_checked
            else from_second_call(written, turn, setup, transcript)
        )
        asked = replace(first.second_call or SecondCall(""), reply=content)
        return ParsedReply(content, replace(first, form=form or first.form, second_call=asked))

    marks = _signal(written, signal)
    if marks.signal is Signal.DONE and find_signal(written.lines)[0] is Signal.DONE:
        written = replace(written, lines=split_lines(joined(written.lines[:-1]) or "DONE"))
    content = joined(written.lines)
    if marks.signal is Signal.BLOCKED and is_typed:
        fields = fields.model_copy(update={"accepts": False}) if turn.form is FormKind.REVIEW else fields
        marks = replace(marks, form=from_fields(written, fields, turn, setup, transcript))
    elif marks.signal is Signal.BLOCKED or (marks.signal and content == "DONE" and turn.form is FormKind.ANSWER):
        marks = replace(marks, form=_without_a_decision(written, turn, setup, transcript))
    elif is_checked:
        marks = replace(marks, form=from_fields(written, fields, turn, setup, transcript))
    elif turn.form:
        form, second_call = from_markers(written, turn, setup, transcript)
        marks = replace(marks, form=form, second_call=second_call)
    elif turn.phase is Phase.REPLY and any(
        each.answer.conclusion for each in transcript.messages if each.seat == turn.seat.id
    ):
        marks = replace(marks, form=answer_in_a_reply(written.lines, turn, setup))
    marks = _with_other_marks(marks, written, turn, transcript)
    if marks.form and marks.form.source is Source.TYPED:
        content, marks = spelt_out(written.lines, fields, marks)
    echo = any(_is_near_copy(content, earlier.content) for earlier in transcript.posted.values() if earlier.seat)
    return ParsedReply(content, replace(marks, echo=echo, truncated=written.truncated), cut=joined(written.cut))


def is_pass(content: str) -> bool:
    """Whether the reply is a PASS, with which the CSO declines to speak."""
    return bool(re.fullmatch(r"[\W_]*pass[\W_]*", content, re.IGNORECASE) or re.match(r"[*_]*PASS\b", content))


def _signal(written: WrittenTurn, given: Signal | None) -> Marks:
    signal, because = (None, "") if written.truncated else find_signal(written.lines)
    if given and given is not signal:
        signal, because = given, one_line(joined(written.lines))[:LONGEST_REASON] * (given is Signal.BLOCKED)
    return Marks(signal=signal, blocked_because=because)


def _without_a_decision(written: WrittenTurn, turn: Turn, setup: Setup, transcript: Transcript) -> Form | None:
    """Returns the form of a seat that cannot go on, and is not asked again. Its marked objections still count."""
    form = from_markers(written, turn, setup, transcript)[0] if turn.form is FormKind.REVIEW else None
    if isinstance(form, ReviewForm):
        return ReviewForm(False, tuple(each for each in form.objections if each.line is not None))
    return None


def _with_other_marks(marks: Marks, written: WrittenTurn, turn: Turn, transcript: Transcript) -> Marks:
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


def _is_near_copy(text: str, earlier: str) -> bool:
    ours, theirs = _word_pairs(text), _word_pairs(earlier)
    return 2 * len(ours & theirs) >= NEAR_COPY * (len(ours) + len(theirs))


@lru_cache(maxsize=512)
def _word_pairs(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise(["", *_WORD.findall(text.casefold()), ""])))
