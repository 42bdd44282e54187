"""What sessions leave, as programs see it."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import TextChoices
from pydantic import BaseModel, Field

from artifacts.archive.search import Hit
from artifacts.extraction.shapes import Change
from artifacts.models import Artifact, Decision, Delivery, Extraction, Revision
from rooms.models import Session


def _one_of(choices: type[TextChoices]) -> Any:
    """Inline, since enums that share a name would overwrite each other in the OpenAPI schema."""
    return Field(json_schema_extra={"enum": [*choices.values]})


class ArtifactOut(BaseModel):
    id: int
    session: UUID
    kind: str
    title: str
    content: str
    sources: list[int]
    state: str | None = Field(description="Of a task or a wiki text.")
    assignee: str | None
    page: int | None = Field(description="The wiki page that it started, or is proposed for.")

    @classmethod
    def of(cls, row: Artifact) -> Self:
        own = {name: getattr(row, name) for name in ("id", "kind", "title", "content", "sources")}
        return cls(
            **own, session=row.session_id, state=row.state or None, assignee=row.assignee_name or None, page=row.page_id
        )


class ExtractionOut(BaseModel, from_attributes=True):
    state: str = _one_of(Extraction.State)
    notice: str = Field(description="Why it failed, or was skipped.")
    model: str
    headline: str = Field(description="A model's summary, and no part of the record.")
    changes: list[Change]
    dropped: int = Field(description="Items that cited no message of the session.")


class DecisionOut(BaseModel, from_attributes=True):
    choice: Decision.Choice
    note: str
    by: str
    created_at: datetime


class OutcomeOut(BaseModel):
    extraction: ExtractionOut | None
    decisions: list[DecisionOut] = Field(description="The last one holds.")

    @classmethod
    def of(cls, session: Session) -> Self:
        extraction = Extraction.objects.filter(session=session).first()
        return cls.model_validate({"extraction": extraction, "decisions": list(session.decisions.all())})


class Reply(BaseModel):
    at: datetime
    ok: bool
    text: str


class DeliveryOut(BaseModel):
    id: UUID
    event: str
    sink: str
    state: str = _one_of(Delivery.State)
    replies: list[Reply]
    next_try: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, row: Delivery) -> Self:
        next_try = None if row.token else row.due_at
        return cls(
            id=row.pk,
            event=row.event,
            sink=row.sink_name,
            state=row.state,
            replies=row.replies,
            next_try=next_try,
            created_at=row.created_at,
        )


class RevisionOut(BaseModel):
    page: int
    title: str
    revision: int
    content: str
    session: UUID
    sources: list[int]
    author: str | None = Field(description="Null for extraction.")
    created_at: datetime

    @classmethod
    def of(cls, row: Revision) -> Self:
        own = {name: getattr(row, name) for name in ("content", "sources", "created_at")}
        return cls(
            **own,
            page=row.page_id,
            title=row.page.title,
            revision=row.pk,
            session=row.session_id,
            author=row.author or None,
        )


class HitOut(BaseModel):
    kind: str
    session: UUID
    number: int | None = Field(description="Of a message.")
    title: str
    url: str
    snippet: str
    marks: list[tuple[int, int]] = Field(description="Where the words are in the snippet, in code points.")

    @classmethod
    def of(cls, hit: Hit, server_url: str) -> Self:
        place = {"session": hit.session.pk, "number": hit.number, "url": server_url + hit.path}
        return cls.model_validate(
            {"kind": hit.kind, "title": hit.title, "snippet": hit.snippet.text, "marks": hit.snippet.marks, **place}
        )
