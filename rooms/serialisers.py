"""Turns rows into the replies of the API."""

from collections.abc import Iterable

from rooms.models import CSO, Attachment, Message, Room, RoomFile, Seat, Session, Spending, ToolStep
from rooms.protocol import transcript
from rooms.protocol.citations import Citation, not_found
from rooms.protocol.course import Course
from rooms.protocol.formats import format_named
from rooms.protocol.forms import AnswerForm, BallotForm, Form, ReviewForm, SecondCall
from rooms.protocol.objections import Objection
from rooms.protocol.positions import Position
from rooms.protocol.standing import played_by
from rooms.record import Record, marks_of
from rooms.types.replies import (
    AttachmentOut,
    BudgetOut,
    EvidenceOut,
    FileOut,
    FormOut,
    HolderOut,
    MessageOut,
    ObjectionOut,
    PositionOut,
    QuoteOut,
    ReferenceOut,
    RoomOut,
    SeatOut,
    SessionOut,
    StandingOut,
    UsageOut,
)
from rooms.types.states import Status


def usage_out(spending: Spending) -> UsageOut:
    return UsageOut.model_validate(spending)


def budget_out(session: Session) -> BudgetOut:
    return BudgetOut(usd=session.max_usd, tokens=session.max_tokens, minutes=session.max_minutes)


def seat_out(seat: Seat) -> SeatOut:
    return SeatOut(
        id=seat.pk,
        name=seat.name,
        role=seat.role,
        kind=seat.kind,
        persona=seat.persona or None,
        model=seat.model or None,
        cli=seat.cli or None,
        fallback=seat.fallback or None,
        effort=seat.effort or None,
        max_output_tokens=seat.max_output_tokens,
        side=seat.side or None,
        tools=seat.tools,
        check_first=seat.check_first,
        problem=seat.problem or None,
    )


def quote_out(citation: Citation) -> QuoteOut:
    place = citation.place or citation.cited
    line, page = (None, place) if citation.by_page else (place, None)
    return QuoteOut(path=citation.path, line=line, page=page, quote=citation.quote, found=citation.found)


def evidence_out(step: ToolStep) -> EvidenceOut:
    message = getattr(step.attempt, "message", None)
    return EvidenceOut(
        id=f"E{step.number}",
        seat=step.attempt.seat_id,
        message=message and message.number,
        tool=step.name,
        arguments=step.arguments,
        result=step.result,
        failed=step.failed,
        source=step.source or None,
    )


def file_out(file: RoomFile) -> FileOut:
    sizes = {"bytes": file.size, "lines": file.line_count, "pages": len(file.pages) or None}
    facts = {"kind": file.kind, "remark": file.remark or None, "in_folder": file.in_folder}
    return FileOut.model_validate({"id": file.pk, "name": file.path, **facts, **sizes})


def attachment_out(attachment: Attachment, files: Iterable[RoomFile] | None = None) -> AttachmentOut:
    files = attachment.files.defer("text", "index").order_by("path") if files is None else files
    return AttachmentOut(id=attachment.pk, files=[file_out(file) for file in files], left_out=attachment.left_out)


def objection_out(objection: Objection, format_: str) -> ObjectionOut:
    raised = objection.raised
    place = quote_out(raised.place) if raised.place else None
    found = False if raised.unfound else place and place.found
    return ObjectionOut(
        id=objection.id,
        seat=objection.seat,
        author=objection.review.author,
        text=raised.title,
        status=objection.status,
        raised_in=objection.review.number,
        closed_in=objection.closed.number if objection.closed else None,
        severity=raised.severity,
        resolution=objection.resolution,
        detail=raised.detail,
        fix=raised.fix or None,
        path=place and place.path,
        line=place and place.line,
        quote=(place and place.quote) or None,
        quote_found=bool(found) if format_named(format_).has_findings else found,
        quotes_not_found=raised.unfound,
        evidence=list(map(ReferenceOut.model_validate, raised.evidence)),
        checked_before=raised.checked_before,
        defence=objection.defence.text if objection.defence else None,
        defence_quotes_not_found=not_found(objection.defence.citations if objection.defence else ()),
    )


def standing_out(record: Record, *, has_a_result: bool) -> StandingOut:
    standing_of = format_named(record.setup.format).standing
    if not (standing_of and (standing := standing_of(Course(record.setup, record.transcript)))):
        return StandingOut()

    def holders(answers: Iterable[transcript.Message]) -> list[HolderOut]:
        return [
            HolderOut(seat=each.seat, author=each.author, model=played_by(each, record.setup), message=each.number or 0)
            for each in answers
        ]

    def position_out(position: Position) -> PositionOut:
        return PositionOut(
            id=position.id,
            conclusion=position.conclusion,
            seats=sorted(each.seat for each in position.held),
            evidence=[f"E{number}" for number in position.evidence],
            before=holders(position.held_before),
            after=holders(position.held),
            points=standing.points_of(position),
            joined_in=list(position.joined_in),
        )

    return StandingOut(
        conclusion=(standing.conclusion or None) if has_a_result else None,
        firmness=standing.firmness if has_a_result else None,
        how_firm=standing.how_firm if has_a_result else None,
        positions=list(map(position_out, standing.positions)),
        abandoned_positions=list(map(position_out, standing.abandoned)),
    )


def form_out(form: Form, second_call: SecondCall | None) -> FormOut:
    return FormOut(
        source=form.source,
        accepts=form.accepts if isinstance(form, ReviewForm) else None,
        ranking=list(form.ranking) if isinstance(form, BallotForm) else None,
        ranked=list(form.ranked) if isinstance(form, BallotForm) else None,
        reason=form.reason if isinstance(form, BallotForm) else None,
        conclusion=form.conclusion if isinstance(form, AnswerForm) else None,
        second_call=second_call,
    )


def message_out(message: Message) -> MessageOut:
    assert message.number is not None, "a withheld message is never shown"
    marks = marks_of(message)
    return MessageOut(
        number=message.number,
        kind=message.kind,
        seat=message.seat_id if message.kind == "turn" else None,
        author=message.author,
        role=message.seat.role if message.seat else message.kind,
        side=message.side or None,
        phase=message.phase,
        round=message.round,
        content=message.content,
        created_at=message.created_at,
        to=marks.order.to,
        model=(message.attempt.model or None) if message.attempt else None,
        usage=usage_out(message.attempt) if message.attempt else None,
        notes=message.notes,
        quotes=list(map(quote_out, marks.citations)),
        evidence=list(map(ReferenceOut.model_validate, marks.evidence)),
        form=marks.form and form_out(marks.form, marks.second_call),
    )


def session_out(session: Session, server_url: str) -> SessionOut:
    seats = [seat_out(seat) for seat in session.seats.all()]
    names = {seat.id: seat.name for seat in seats}
    return SessionOut(
        **session.standing,
        id=session.pk,
        room=session.room_id,
        url=server_url + session.get_absolute_url(),
        scenario=session.scenario,
        format=session.format,
        topic=session.topic,
        question=session.question,
        rounds=session.rounds,
        status=Status(session.status),
        pause_reason=session.reason if session.status == Status.PAUSED else None,
        end_reason=session.end_reason or None,
        error=session.reason if session.end_reason == "failed" else None,
        verdict=session.verdict or None,
        result=session.result or None,
        answer_in=session.outcome.get("answer"),
        notices=session.outcome.get("notices", []),
        decision=session.decision,
        seats=[seat for seat in seats if seat.role != CSO],
        cso=next((seat for seat in seats if seat.role == CSO), None),
        budget=budget_out(session),
        left_out=session.left_out,
        stalled=session.stalled and session.status == Status.RUNNING,
        imported=session.imported_id is not None,
        forked_from=session.forked_from_id,
        forked_after=session.forked_after,
        objections=[{**each, "author": each.get("author") or names[each["seat"]]} for each in session.objections],
        usage=usage_out(session),
        created_at=session.created_at,
        finished_at=session.finished_at,
    )


def room_out(room: Room, server_url: str) -> RoomOut:
    return RoomOut(
        id=room.pk,
        url=server_url + room.get_absolute_url(),
        title=room.title,
        owner=room.owner.username if room.owner else None,
        visibility=room.visibility,
        sessions=sorted(session.pk for session in room.sessions.all()),
        created_at=room.created_at,
    )
