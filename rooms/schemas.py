"""Sessions and their parts as programs see them: over REST, in events, and from `run --json`."""

from collections.abc import Iterable
from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from rooms.models import CSO, Attachment, Message, Room, RoomFile, Seat, Session, Spending, Status
from rooms.protocol.citations import Citation, not_found
from rooms.protocol.forms import AnswerForm, BallotForm, Form, ReviewForm, SecondCall
from rooms.protocol.objections import Objection, beyond_title
from rooms.record import marks_of
from rooms.registry import ScenarioFile
from rooms.specs import SeatSpec


class UsageOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    input_tokens: int
    output_tokens: int
    cached_tokens: int = Field(description="Part of input_tokens.")
    usd: float | None = Field(description="Null when a price is unknown.")
    estimated: bool = Field(description="A call gave no counts, so the most that it may cost is counted.")

    @classmethod
    def of(cls, spending: Spending) -> Self:
        return cls.model_validate(spending)


class BudgetOut(BaseModel):
    usd: float | None
    tokens: int | None
    minutes: float | None

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(usd=session.max_usd, tokens=session.max_tokens, minutes=session.max_minutes)


class SeatOut(BaseModel):
    id: int
    name: str
    role: str
    kind: str
    persona: str | None
    model: str | None
    cli: str | None = None
    token: str | None = Field(
        None, exclude_if=lambda token: token is None, description="Of an agent seat, in the reply that makes it."
    )
    fallback: str | None
    effort: str | None = None
    max_output_tokens: int | None = None
    side: str | None
    tools: list[str] | None = Field(description="Null for those that read the room's files.")
    problem: str | None = Field(description="Why its last call failed, until one succeeds.")

    @classmethod
    def of(cls, seat: Seat) -> Self:
        return cls(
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
            problem=seat.problem or None,
        )


class QuoteOut(BaseModel):
    path: str
    line: int | None = Field(description="Where it was found, or else as it was cited.")
    page: int | None
    quote: str
    found: bool | None = Field(description="Null if there was no quote to check.")

    @classmethod
    def of(cls, citation: Citation) -> Self:
        place = citation.place or citation.cited
        line, page = (None, place) if citation.by_page else (place, None)
        return cls(path=citation.path, line=line, page=page, quote=citation.quote, found=citation.found)


class FileOut(BaseModel):
    id: int
    name: str
    kind: str = Field(description="text, diff, pdf or docx.")
    bytes: int = Field(description="Of its text.")
    lines: int
    pages: int | None
    remark: str | None = Field(description="What could not be read of it, and what was masked.")
    in_folder: bool = Field(description="It came in a folder or a ZIP file, so it is not put into prompts by itself.")

    @classmethod
    def of(cls, file: RoomFile) -> Self:
        sizes = {"bytes": file.size, "lines": file.line_count, "pages": len(file.pages) or None}
        facts = {"kind": file.kind, "remark": file.remark or None, "in_folder": file.in_folder}
        return cls.model_validate({"id": file.pk, "name": file.path, **facts, **sizes})


class LeftOut(BaseModel):
    name: str
    reason: str


class AttachmentOut(BaseModel):
    id: UUID
    files: list[FileOut]
    left_out: list[LeftOut]

    @classmethod
    def of(cls, attachment: Attachment, files: Iterable[RoomFile] | None = None) -> Self:
        files = attachment.files.defer("text", "index").order_by("path") if files is None else files
        return cls(id=attachment.pk, files=[FileOut.of(file) for file in files], left_out=attachment.left_out)


class ObjectionOut(BaseModel):
    id: str
    seat: int
    text: str = Field(description="Its title, in one line.")
    status: str
    raised_in: int | None = Field(description="A message's number.")
    closed_in: int | None
    severity: str | None = Field(None, description="blocker or suggestion.")
    resolution: str | None = Field(None, description="Of one that is resolved: fixed or withdrawn.")
    detail: str | None = Field(None, description="All that was said but the fix, in Markdown.")
    fix: str | None = None
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    quote_found: bool | None = Field(None, description="A code review's finding with no quote has false.")
    quotes_not_found: list[str] = Field([], description="The places whose quotes are not in the files.")
    defence: str | None = None
    defence_quotes_not_found: list[str] = []

    @classmethod
    def of(cls, objection: Objection, format_: str) -> Self:
        raised = objection.raised
        place = QuoteOut.of(raised.place) if raised.place else None
        found = False if raised.unfound else place and place.found
        return cls(
            id=objection.id,
            seat=objection.seat,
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
            quote_found=bool(found) if format_ == "code-review" else found,
            quotes_not_found=raised.unfound,
            defence=objection.defence.text if objection.defence else None,
            defence_quotes_not_found=not_found(objection.defence.citations if objection.defence else ()),
        )

    @property
    def checked_defence(self) -> str:
        marks = (f"(Its quote of {place} was not found.)" for place in self.defence_quotes_not_found)
        return "\n\n".join([self.defence or "", *marks])

    @property
    def beyond_title(self) -> str:
        return beyond_title(self.text, self.detail or self.text, self.fix or "")


class FormOut(BaseModel):
    """What the turn decided. A review's objections are with the session's."""

    source: str = Field(description="markers, typed, second_call, or none if no form could be had.")
    accepts: bool | None = None
    ranking: list[str] | None = Field(None, description="In the letters of the voter's own paper.")
    reason: str | None = None
    conclusion: str | None = None
    second_call: SecondCall | None = None

    @classmethod
    def of(cls, form: Form, second_call: SecondCall | None) -> Self:
        return cls(
            source=form.source,
            accepts=form.accepts if isinstance(form, ReviewForm) else None,
            ranking=list(form.ranking) if isinstance(form, BallotForm) else None,
            reason=form.reason if isinstance(form, BallotForm) else None,
            conclusion=form.conclusion if isinstance(form, AnswerForm) else None,
            second_call=second_call,
        )


class MessageOut(BaseModel):
    number: int
    kind: str
    seat: int | None
    author: str
    role: str
    phase: str
    round: int
    content: str
    created_at: datetime
    to: int | None = Field(description="The seat to which the Boss spoke.")
    model: str | None
    usage: UsageOut | None
    notes: list[str] = Field(description="What was cut from the reply, or left out of its prompt.")
    quotes: list[QuoteOut]
    form: FormOut | None

    @classmethod
    def of(cls, message: Message) -> Self:
        assert message.number is not None, "a withheld message is never shown"
        marks = marks_of(message)
        return cls(
            number=message.number,
            kind=message.kind,
            seat=message.seat_id if message.kind == "turn" else None,
            author=message.author,
            role=message.seat.role if message.seat else message.kind,
            phase=message.phase,
            round=message.round,
            content=message.content,
            created_at=message.created_at,
            to=marks.order.to,
            model=(message.attempt.model or None) if message.attempt else None,
            usage=UsageOut.of(message.attempt) if message.attempt else None,
            notes=message.notes,
            quotes=list(map(QuoteOut.of, marks.citations)),
            form=marks.form and FormOut.of(marks.form, marks.second_call),
        )


class SessionOut(BaseModel):
    id: UUID
    room: UUID
    url: str
    scenario: str
    format: str
    topic: str
    rounds: int
    status: Status
    pause_reason: str | None
    end_reason: str | None
    error: str | None = Field(description="Why it failed.")
    verdict: str | None
    result: str | None = Field(description="Markdown.")
    seats: list[SeatOut]
    cso: SeatOut | None
    objections: list[ObjectionOut]
    usage: UsageOut
    budget: BudgetOut
    left_out: list[LeftOut] = Field(
        description="The files of its request that could not be attached, and what was masked."
    )
    stalled: bool = Field(description="It is running, and has been silent for unusually long.")
    imported: bool = Field(description="It came in a bundle, and did not run here.")
    forked_from: UUID | None
    forked_after: int | None
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, session: Session, server_url: str) -> Self:
        seats = [SeatOut.of(seat) for seat in session.seats.all()]
        return cls(
            id=session.pk,
            room=session.room_id,
            url=server_url + session.get_absolute_url(),
            scenario=session.scenario,
            format=session.format,
            topic=session.topic,
            rounds=session.rounds,
            status=Status(session.status),
            pause_reason=session.reason if session.status == Status.PAUSED else None,
            end_reason=session.end_reason or None,
            error=session.reason if session.end_reason == "failed" else None,
            verdict=session.verdict or None,
            result=session.result or None,
            seats=[seat for seat in seats if seat.role != CSO],
            cso=next((seat for seat in seats if seat.role == CSO), None),
            budget=BudgetOut.of(session),
            left_out=session.left_out,
            stalled=session.stalled and session.status == Status.RUNNING,
            imported=session.imported_id is not None,
            forked_from=session.forked_from_id,
            forked_after=session.forked_after,
            objections=session.objections,
            usage=UsageOut.of(session),
            created_at=session.created_at,
            finished_at=session.finished_at,
        )


class RoomOut(BaseModel):
    id: UUID
    url: str
    title: str
    owner: str | None
    visibility: str
    sessions: list[UUID]
    created_at: datetime

    @classmethod
    def of(cls, room: Room, server_url: str) -> Self:
        return cls(
            id=room.pk,
            url=server_url + room.get_absolute_url(),
            title=room.title,
            owner=room.owner.username if room.owner else None,
            visibility=room.visibility,
            sessions=sorted(session.pk for session in room.sessions.all()),
            created_at=room.created_at,
        )


class ScenarioOut(BaseModel):
    slug: str
    title: str
    summary: str
    goal: str
    format: str
    rounds: int
    seats: list[SeatSpec]
    source: str

    @classmethod
    def of(cls, scenario: ScenarioFile) -> Self:
        return cls(
            slug=scenario.slug,
            title=scenario.title,
            summary=scenario.spec.summary,
            goal=scenario.spec.goal,
            format=scenario.spec.format,
            rounds=scenario.rounds,
            seats=scenario.seats,
            source=scenario.source,
        )
