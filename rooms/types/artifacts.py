"""What sessions leave, as programs see it."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from meetingroom.lib.validation import Input, Text


class ChangeOut(BaseModel):
    kind: Literal["added", "dropped", "changed"]
    text: str
    sources: list[int] = []


Choice = Literal["adopted", "amended", "rejected"]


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


class ExtractionOut(BaseModel, from_attributes=True):
    state: Literal["pending", "done", "failed", "skipped"]
    notice: str = Field(description="Why it failed, or was skipped.")
    model: str
    headline: str = Field(description="A model's summary, and no part of the record.")
    changes: list[ChangeOut]
    dropped: int = Field(description="Items that cited no message of the session.")


class DecisionOut(BaseModel, from_attributes=True):
    choice: Choice
    note: str
    by: str
    created_at: datetime


class OutcomeOut(BaseModel):
    extraction: ExtractionOut | None
    decisions: list[DecisionOut] = Field(description="The last one holds.")


class DeliveryAttempt(BaseModel):
    at: datetime
    ok: bool
    text: str


class DeliveryOut(BaseModel):
    id: UUID
    event: str
    sink: str
    state: Literal["held", "pending", "delivered", "failed", "cancelled"]
    replies: list[DeliveryAttempt]
    next_try: datetime | None
    created_at: datetime


class RevisionOut(BaseModel):
    page: int
    title: str
    revision: int
    content: str
    session: UUID
    sources: list[int]
    author: str | None = Field(description="Null for extraction.")
    created_at: datetime


class HitOut(BaseModel):
    kind: str
    session: UUID
    number: int | None = Field(description="Of a message.")
    title: str
    url: str
    snippet: str
    marks: list[tuple[int, int]] = Field(description="Where the words are in the snippet, in code points.")


class DecisionSpec(Input):
    choice: Choice
    note: Text = Field("", max_length=10_000, description="For `amended`, the changes.")
