"""Parses a turn's reply, in the same way whether a model, an agent or a person wrote it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from meetingroom.lib.errors import Invalid
from personas.providers.types import LONGEST_MESSAGE
from rooms.evidence import backing_in, checks_behind, references_in
from rooms.files.page_quotes import page_quotes_in
from rooms.files.pictures import pictures_within, sights_of
from rooms.files.quotes import QuoteChecker
from rooms.files.room_files import RoomFiles
from rooms.models import AGENT, MODEL, Session
from rooms.protocol.fields import FormFields
from rooms.protocol.forms import AnswerForm, RaisedObjection, ReviewForm
from rooms.protocol.replies import NO_FIELDS, ParsedReply, read_reply
from rooms.protocol.sights import Sight, Unseen
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Marks, Phase, Signal, Span
from rooms.record import Record, read_record


def read_turn(
    text: str,
    turn: Turn,
    record: Record,
    *,
    read: Iterable[Span],
    missed_brief: bool = False,
    truncated: bool = False,
    fields: FormFields = NO_FIELDS,
    signal: Signal | None = None,
    room_files: RoomFiles | None = None,
    sights: tuple[Sight, ...] = (),
) -> ParsedReply:
    """Parses a reply, and checks its quotes against the room's files.

    `read` is the lines of those files that have reached the seat. A review records them, to show what it covered.
    """
    setup, read = record.setup, tuple(read)
    reply = read_reply(text, turn, setup, record.transcript, truncated=truncated, fields=fields, signal=signal)
    if turn.seat.kind != MODEL:
        _refuse_what_cannot_be_posted(reply, turn)
    marks, room_files = reply.marks, room_files or RoomFiles(record.files_of, setup.subjects)
    if isinstance(form := marks.form, ReviewForm):
        checker = QuoteChecker(room_files)
        objections = tuple(replace(each, citations=checker.citations_in(each.detail)) for each in form.objections)
        marks = replace(marks, form=replace(form, objections=objections))
    if room_files.by_path and not turn.reask:
        checker = QuoteChecker(room_files)
        defences = tuple(replace(each, citations=checker.citations_in(each.text)) for each in marks.defences)
        marks = replace(marks, defences=defences, citations=QuoteChecker(room_files).citations_in(reply.content))
    if turn.seat.kind == AGENT:
        sights = sights_of(room_files.pictures, pictures_within(room_files.pictures, read), Unseen.NOT_OPENED)
    marks = _with_evidence(replace(marks, sights=sights), reply.content, turn, record)
    if turn.phase is Phase.REVIEW and not turn.reask:
        under_review = {subject.file for subject in setup.subjects}
        spans = tuple(span for span in read if span.file in under_review and span.size)
        marks = replace(marks, read=spans, incomplete=marks.incomplete or missed_brief)
    return replace(reply, marks=marks)


def _with_evidence(marks: Marks, content: str, turn: Turn, record: Record) -> Marks:
    """Checks the references to evidence, and the quotes from fetched pages, in a reply and in its objections."""
    who = record.seats[turn.seat.id].session_id, turn.seat.id

    def checked(raised: RaisedObjection) -> RaisedObjection:
        citations = raised.citations + page_quotes_in(raised.detail, *who)
        return replace(raised, citations=citations, evidence=backing_in(f"{raised.detail}\n{raised.fix}", *who))

    if isinstance(form := marks.form, ReviewForm):
        marks = replace(marks, form=replace(form, objections=tuple(map(checked, form.objections))))
    defences = (replace(each, citations=each.citations + page_quotes_in(each.text, *who)) for each in marks.defences)
    marks = replace(marks, defences=tuple(defences))
    if not turn.reask:
        citations = tuple(sorted(marks.citations + page_quotes_in(content, *who), key=lambda each: each.start))
        marks = replace(marks, citations=citations, evidence=references_in(content, *who))
    if isinstance(form, AnswerForm):
        cited = [each.number for each in marks.evidence if each.found]
        return replace(marks, checks=checks_behind(turn.key, who[0], cited, form.meaning))
    return marks


class TurnReader:
    """Parses a person's or an agent's reply before the write that posts it, so that no other write waits for that."""

    def __init__(self, read: Callable[[Turn, Record], ParsedReply]) -> None:
        self._read = read
        self._done: tuple[object, ParsedReply | Invalid] | None = None

    def ahead(self, session_id: UUID, seat_id: int) -> None:
        """Parses the reply for the seat's due turn and caches the result, without locking the session."""
        if session := Session.objects.filter(pk=session_id).first():
            record = read_record(session)
            for turn in (each for each in record.due if each.seat.id == seat_id):
                with suppress(Invalid):  # it is raised again in its place, after any word that it is not their turn
                    self.of(turn, record)

    def of(self, turn: Turn, record: Record) -> ParsedReply:
        """Returns the parsed reply. It is parsed again only if the session has moved on meanwhile."""
        basis = turn, record.setup, len(record.transcript.posted), len(record.transcript.controls)
        if self._done is None or self._done[0] != basis:
            try:
                self._done = basis, self._read(turn, record)
            except Invalid as error:
                self._done = basis, error
        if isinstance(reply := self._done[1], Invalid):
            raise reply
        return reply


def _refuse_what_cannot_be_posted(reply: ParsedReply, turn: Turn) -> None:
    if len(reply.content) > LONGEST_MESSAGE:
        problem = f"With its form it has {len(reply.content):,} characters, and the limit is {LONGEST_MESSAGE:,}."
        raise Invalid(problem, "content")
    if reply.cut and not reply.content:
        raise Invalid("It begins with another seat's name and a colon. Write it in your own name.", "content")
    if not (reply.content or turn.reask):
        raise Invalid("It is empty. Write your turn, and send it again.", "content")
