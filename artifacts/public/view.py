"""The view model of a session for readers outside its room."""

from dataclasses import replace
from functools import cached_property

from django.utils.safestring import SafeString

from artifacts.public.evidence import PublicEvidence, popover_button
from artifacts.public.masking import Mask
from artifacts.public.redaction import BOSS, model_name, redacted
from artifacts.public.shapes import Ending, Headline, Line, Point, Speaker
from meetingroom.lib.markdown import render
from meetingroom.lib.text import cut_short, plain
from meetingroom.lib.wording import words
from rooms.actions.attempts import open_attempts
from rooms.models import AGENT, CSO, HUMAN, Seat, Session
from rooms.pages.checks import Checks
from rooms.pages.dividers import divider_above, part_of
from rooms.pages.message_html import message_html, with_citations
from rooms.pages.objection_cards import backing_html, gist_html, whole_html
from rooms.pages.reference_chips import Link
from rooms.protocol.defences import deliverable
from rooms.protocol.flaws import flaws_of, public_label
from rooms.protocol.formats import format_named
from rooms.protocol.forms import RaisedObjection
from rooms.protocol.objections import beyond_title, list_objections
from rooms.protocol.outcome import write_outcome
from rooms.protocol.references import Reference
from rooms.protocol.steps import EndReason, Finish
from rooms.protocol.transcript import Marks, Message, Phase
from rooms.record import Record, read_message, read_record
from rooms.templatetags.rooms import cli_title

LONGEST_IN_A_LIST = 240
IMPORTED = "This session was imported. It did not run on this server."
ABOUT_FILES = "The outcome has further remarks, which may name the room's files and so are not public."


def answer_in_short(session: Session, mask: Mask) -> str:
    """The answer's first words, for a list, which cannot afford to read each whole record."""
    if not (number := session.outcome.get("answer")):
        return ""
    text = session.standing.get("conclusion") or deliverable(read_message(session, number)).content
    return cut_short(plain(mask(str(text))[:2000]), LONGEST_IN_A_LIST)


class PublicView:
    def __init__(
        self, session: Session, mask: Mask | None = None, link: Link = popover_button, record: Record | None = None
    ) -> None:
        self._session, self._mask = session, mask or Mask()
        self._record = redacted(record or read_record(session), self._mask)
        self._transcript = self._record.transcript
        self._objections = list_objections(self._transcript)
        self._speakers = {id_: self._speaker(seat) for id_, seat in self._record.seats.items()}
        self.headline = Headline.of(session, self._mask)
        self.long_question = self._record.setup.topic if session.long_question else ""
        self.brief = self._record.setup.brief
        self.cast = list(self._speakers.values())
        self.evidence = PublicEvidence(session, self._record, self._mask, link)

    @property
    def question_html(self) -> SafeString:
        return render(self.long_question)

    @property
    def brief_html(self) -> SafeString:
        return render(self.brief)

    @cached_property
    def lines(self) -> list[Line]:
        return self.lines_after(0, len(self._transcript.posted))

    def lines_after(self, shown: int, most: int) -> list[Line]:
        return [self._line(*each) for each in list(self._transcript.posted.items())[shown : shown + most]]

    @cached_property
    def points(self) -> list[Point]:
        overrules = {each.data["objection"]: each.after for each in self._session.controls.filter(kind="overrule")}
        chip, could_check = self.evidence.chip, Checks(self._session, self._record).were_possible
        return [
            Point(
                id=each.id,
                text=each.raised.title,
                more=beyond_title(each.raised.title, each.raised.detail, each.raised.fix),
                gist=gist_html(each.raised, chip),
                html=whole_html(each.raised, chip),
                unfound=_unfound(each.raised),
                references=each.raised.evidence,
                backing=backing_html(each.raised, chip, could_check=could_check),
                by=self._author_of(each.review),
                status=each.status,
                fate=each.fate,
                severity=each.raised.severity,
                raised=each.review.number or 0,
                closed=overrules[each.number] if each.overruled else each.closed.number if each.closed else None,
                is_final=self.headline.finished,
            )
            for each in self._objections
        ]

    @property
    def standing_first(self) -> list[Point]:
        return sorted(self.points, key=lambda each: (each.status != "open", each.severity != "blocker"))

    @property
    def writing(self) -> list[Speaker]:
        return [self._speakers[each.seat_id] for each in open_attempts(self._session) if each.seat_id in self._speakers]

    @cached_property
    def ending(self) -> Ending | None:
        """The outcome, once finished. Its notices are written anew, since the stored ones quote providers' errors."""
        session = self._session
        if not self.headline.finished:
            return None
        step = self._record.step
        finish = step if session.result and isinstance(step, Finish) else Finish(EndReason(session.end_reason))
        # A later release may have remarks on the same transcript, which are no part of this record.
        stored = self._mask(tuple(session.outcome["notices"]))
        remarks = tuple(each for each in finish.conclusion.notices if " ".join(each.split()) in stored)
        remarks = (ABOUT_FILES,) if session.subjects and remarks else remarks
        finish = replace(finish, conclusion=replace(finish.conclusion, notices=remarks))
        notices = write_outcome(self._record.setup, self._transcript, finish).notices
        answer = session.outcome["answer"]
        return Ending(
            notices=(IMPORTED, *notices) if session.imported_id else notices,
            answer=self._as_a_result(answer) if answer else None,
            positions=[self._as_a_result(number) for number in session.outcome["positions"]],
            manifestos=[self._as_a_result(each.number or 0) for each in self._transcript.posted_in(Phase.MANIFESTO)],
            appendix="" if format_named(session.format).has_verdict else finish.conclusion.appendix,
            lead=finish.conclusion.lead,
        )

    @property
    def lead_html(self) -> SafeString:
        return render(self.ending.lead if self.ending else "")

    @property
    def appendix_html(self) -> SafeString:
        references = [Reference(number, found=True) for number in self.evidence.cited]
        return with_citations(self.ending.appendix if self.ending else "", (), references, self.evidence.chip)

    @property
    def gist(self) -> str:
        """A plain-text summary, for link previews and the feed."""
        if self.ending and self.ending.answer:
            return plain(self.ending.answer.text[:2000])
        seats = (f"{each.name} ({each.side})" if each.side else each.name for each in self.cast)
        return f"With {', '.join(seats)}."

    def _speaker(self, seat: Seat) -> Speaker:
        played_by = {HUMAN: "a person", AGENT: cli_title(seat.cli)}.get(seat.kind) or model_name(seat.model)
        role = "observer" if seat.role == CSO else words(seat.role)
        return self._mask(Speaker(seat.name, seat.position, role, seat.side, played_by, seat.avatar))

    def _author_of(self, message: Message) -> Speaker:
        """A fork keeps the words of whoever held the seat before."""
        if not message.seat:
            return Speaker(BOSS)
        speaker, then = self._speakers[message.seat], self._record.setup.author_of(message)
        played_by = message.model or {HUMAN: "a person", AGENT: cli_title(then.cli)}.get(then.kind, speaker.played_by)
        avatar = speaker.avatar if then.name == speaker.name else ""
        return replace(speaker, name=then.name, side=then.side, played_by=played_by, avatar=avatar)

    def _as_a_result(self, number: int) -> Line:
        return self._line(number, deliverable(self._transcript.posted[number]))

    def _line(self, number: int, message: Message) -> Line:
        is_ballot, is_review = message.phase is Phase.BALLOT, message.phase is Phase.REVIEW
        text = "Has voted." if is_ballot else message.content
        marks = Marks() if is_ballot else message.marks
        divider = divider_above(message, self._record)
        return Line(
            number=number,
            kind=message.phase if message.phase in (Phase.BOSS, Phase.CSO) else "turn",
            speaker=self._author_of(message),
            text=text,
            html=message_html(text, number, self._objections, marks.citations, marks.evidence, self.evidence.chip),
            flaws=list(flaws_of(text, marks)),
            is_cut_off=marks.truncated,
            part=divider and part_of(message.phase, message.round),
            divider=divider,
            to=self._speakers[message.marks.order.to].name if message.marks.order.to else "",
            agrees=message.review.accepts if is_review else None,
            opens=[each for each in self.points if each.raised == number],
            closes=[each for each in self.points if each.closed == number],
        )


def _unfound(raised: RaisedObjection) -> list[str]:
    return list(dict.fromkeys(public_label(each) for each in raised.citations if each.found is False))
