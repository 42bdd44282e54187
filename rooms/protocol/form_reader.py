"""Gives a turn its form, whoever took it: from the markers, from typed fields, or from the second call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from meetingroom.lib.errors import Invalid, unknown
from rooms.protocol.answer_forms import answer_form, answer_in
from rooms.protocol.fields import FormFields, fields_in
from rooms.protocol.forms import BallotForm, Form, FormKind, RaisedObjection, ReviewForm, SecondCall, Source
from rooms.protocol.lines import Line, joined, split_lines
from rooms.protocol.markers import RANKING, find_answers, find_rankings
from rooms.protocol.objections import list_objections
from rooms.protocol.rankings import is_a_ranking, what_to_rank
from rooms.protocol.review_forms import Filled, Review
from rooms.protocol.review_markers import NO_REASON, MarkedReview, read_markers, says_not_agreed
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Setup, Transcript

CUT_SHORT = "A part of it was cut off, or could not be read."
ABSTAINS = ("NONE",)


@dataclass(frozen=True)
class WrittenTurn:
    """A reply, split into the seat's own lines and those that were cut for speaking as someone else."""

    lines: Sequence[Line]
    cut: Sequence[Line] = ()
    truncated: bool = False

    @cached_property
    def buried(self) -> list[RaisedObjection]:
        """The objections in lines that are code only by accident: indented, or in a fence that was never closed."""
        marked = read_markers([replace(line, own=True) for line in self.lines if line.stray])
        return [replace(each, line=None) for each in marked.objections]

    @cached_property
    def unread(self) -> MarkedReview:
        """The markers in the part that was cut. They can count against an acceptance, and never for one."""
        return read_markers([replace(line, own=line.own or line.stray) for line in self.cut])

    @property
    def may_lack_objections(self) -> bool:
        return self.truncated or bool(self.buried or self.unread.objections)


def from_markers(
    written: WrittenTurn, turn: Turn, setup: Setup, transcript: Transcript
) -> tuple[Form, SecondCall | None]:
    """Reads a turn's form from its marker lines. Also returns the second call to make, if they leave a doubt.

    The form is then the fallback, which stands if that call gives none.
    """
    if turn.form is FormKind.REVIEW:
        review = _review(written, turn, transcript)
        is_short = written.may_lack_objections and not any(each.blocks for each in review.raised)
        doubt = CUT_SHORT if is_short else review.doubt
        form = review.form(Source.NONE if doubt else Source.MARKERS)
        return form, SecondCall(doubt, review.marked.rejects) if doubt else None
    if turn.form is FormKind.BALLOT:
        if (ranking := _ranking(written, turn)) is not None:
            return _ballot(ranking, _reason(written), Source.MARKERS, turn), None
        return BallotForm((), _reason(written), Source.NONE), SecondCall("It gave no one valid ranking.")
    return answer_in([] if written.truncated else written.lines, turn, setup)


def from_second_call(reply: WrittenTurn, turn: Turn, setup: Setup, transcript: Transcript) -> Form | None:
    """Reads the form from the reply to a second call. None if it fills in no form."""
    message, fields = transcript.by_turn[turn.key], fields_in(joined(reply.lines))
    if turn.form is FormKind.REVIEW:
        is_json = fields is not None and fields.accepts is not None
        given = Filled.of(fields, is_json=True) if fields and is_json else _filled_in_lines(reply, turn, transcript)
        review = _first_review(turn, transcript)
        review.marked.rejects |= says_not_agreed(reply.lines)
        return review.form(Source.SECOND_CALL, given) if given else None
    if isinstance(first := message.marks.form, BallotForm):
        ranking = _ranking(reply, turn, fields.ranking if fields else None)
        return None if ranking is None else _ballot(ranking, first.reason, Source.SECOND_CALL, turn)
    match [fields.conclusion] if fields else [] if reply.truncated else find_answers(reply.lines):
        case [conclusion] if conclusion:
            return answer_form(conclusion, Source.SECOND_CALL, turn, setup)
    return None


def from_fields(
    written: WrittenTurn, given: FormFields, turn: Turn, setup: Setup, transcript: Transcript
) -> Form | None:
    """Builds the form from typed fields and the text, or raises `Invalid` if they are unclear or disagree.

    For a seat that is told at once what is unclear, before anything is posted, in place of being asked again.
    """
    for name, kind in given.given.items():
        if kind is not turn.form:
            raise Invalid(f"Only a {kind} takes this, and this turn is none.", name)
    source = Source.TYPED if given.given or given.ranking is not None else Source.MARKERS
    if turn.form is FormKind.REVIEW:
        return _typed_review(written, given, turn, transcript, source)
    if turn.form is FormKind.BALLOT:
        if (ranking := _ranking(written, turn, given.ranking)) is None:
            hint = ' In the text, that is a line "RANKING: " with the letters, or "RANKING: none".'
            problem = f"Rank {what_to_rank(turn.letters)}, or abstain.{hint * bool(joined(written.lines))}"
            raise Invalid(problem, "ranking")
        if set(find_rankings(written.lines)) - {ranking or ABSTAINS}:
            raise Invalid("The text has a line with another ranking. Delete one of the two.", "ranking")
        return _ballot(ranking, _reason(written), source, turn)
    if given.conclusion:
        return answer_form(given.conclusion, source, turn, setup)
    return from_markers(written, turn, setup, transcript)[0] if turn.form is FormKind.ANSWER else None


def _typed_review(
    written: WrittenTurn, given: FormFields, turn: Turn, transcript: Transcript, source: Source
) -> ReviewForm:
    review = _first_review(turn, transcript) if turn.reask else _review(written, turn, transcript)
    filled, ids = Filled.of(given), [each.id for each in review.standing]
    if turn.reask:
        review.marked.rejects |= says_not_agreed(written.lines)
        filled = filled if given.given else _filled_in_lines(written, turn, transcript) or filled
    for index, closing in enumerate(given.closes):
        if closing.id.upper() not in ids:
            raise Invalid(unknown("open objection", closing.id, ids), "closes", index, "id")
    form = review.form(source, filled)
    if any(each.title == NO_REASON for each in form.objections):
        raise Invalid("An objection has no reason. Write it after the colon, or delete that line.", "content")
    if filled.accepts and not form.accepts:
        cause = "your text says NOT AGREED" if review.marked.rejects else "you raise a blocker"
        raise Invalid(f"You accept, but {cause}. Change one of the two.", "accepts")
    if (
        filled.accepts is None
        and review.doubt
        and not (review.rejects or any(each.blocks for each in filled.objections))
    ):
        raise Invalid("Say whether you accept. Your text does not settle that.", "accepts")
    return form


def _review(written: WrittenTurn, turn: Turn, transcript: Transcript) -> Review:
    marked = read_markers(written.lines)
    marked.objections += written.buried
    marked.rejects |= written.unread.rejects or any(each.blocks for each in written.unread.objections)
    own = [each for each in list_objections(transcript) if each.seat == turn.seat.id]
    return Review(joined(written.lines), marked, own, transcript)


def _first_review(turn: Turn, transcript: Transcript) -> Review:
    """Parses the review that a second call is about."""
    message = transcript.by_turn[turn.key]
    review = _review(WrittenTurn(split_lines(message.content)), turn, transcript)
    review.marked.rejects |= bool(message.marks.second_call and message.marks.second_call.rejected)
    return review


def _filled_in_lines(reply: WrittenTurn, turn: Turn, transcript: Transcript) -> Filled | None:
    """Reads the marker lines of the reply to a second call. None if they leave a doubt of their own."""
    review = _review(reply, turn, transcript)
    if not review.rejects and (review.doubt or reply.may_lack_objections):
        return None
    return Filled(not review.rejects, [replace(each, line=None) for each in review.raised], review.marked.closes)


def _ranking(written: WrittenTurn, turn: Turn, typed: Sequence[str] | None = None) -> tuple[str, ...] | None:
    """Returns the one valid ranking, () for an abstention, or else None."""
    rankings = [] if written.truncated else find_rankings(written.lines)
    match rankings if typed is None else [tuple(letter.upper() for letter in typed) or ABSTAINS]:
        case [ranking] if ranking == ABSTAINS:
            return ()
        case [ranking] if is_a_ranking(ranking, turn.letters):
            return ranking
    return None


def _ballot(ranking: tuple[str, ...], reason: str, source: Source, turn: Turn) -> BallotForm:
    names = dict(zip(turn.letters, turn.choices, strict=False))
    return BallotForm(ranking, reason, source, tuple(names[letter] for letter in ranking if letter in names))


def _reason(written: WrittenTurn) -> str:
    return joined(line for line in written.lines if not (line.own and RANKING.match(line.narrow)))
