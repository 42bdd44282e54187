"""What sessions leave, as programs see it."""

from datetime import date, datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from meetingroom.lib.validation import Input, Line, Output, Text


def _in_our_time(day: date) -> date:
    if day.year < 2000:  # a browser makes the year 27 of "27", and pydantic a day in 1970 of a number
        raise ValueError("Give a date with its whole year, as in 2027-04-01.")
    return day


Day = Annotated[date, AfterValidator(_in_our_time)]


class ChangeOut(Output):
    kind: Literal["added", "dropped", "changed"]
    text: str
    sources: list[int] = []


Choice = Literal["adopted", "amended", "rejected"]
CHOICES: dict[str, str] = {"adopted": "Adopted", "amended": "Adopted with changes", "rejected": "Rejected"}
Standing = Literal["advice", "rejected", "adopted", "moved"]


class ArtifactOut(Output):
    id: int
    session: UUID
    kind: str
    title: str
    content: str
    sources: list[int]
    state: str | None = Field(description="Of a task or a wiki text.")
    assignee: str | None
    due_on: date | None = None
    revision: int = Field(0, description="Of a task: how often it was changed.")
    page: int | None = Field(description="The wiki page that it is on, or is proposed for.")


class TaskEditOut(Output):
    revision: int
    by: str | None = Field(description="Null for extraction.")
    changes: dict[str, tuple[str, str]] = Field(description="Each field, before and after.")
    created_at: datetime


class ExtractionOut(Output, from_attributes=True):
    state: Literal["pending", "done", "failed", "skipped"]
    notice: str = Field(description="Why it failed, or was skipped.")
    model: str
    headline: str = Field(description="A model's summary, and no part of the record.")
    changes: list[ChangeOut]
    dropped: int = Field(description="Items that cited no message of the session.")


class DecisionOut(Output, from_attributes=True):
    choice: Choice
    note: str
    by: str
    created_at: datetime
    position: str = Field("", description="The one that was adopted, if there were several.")
    conclusion: str = Field("", description="What was adopted, in one line, if the outcome has one for it.")
    revisit_on: date | None = None


class OptionOut(Output):
    """One of the positions that a decision can adopt."""

    id: str = Field(description="As in P2 or #5, or else `result`.")
    conclusion: str
    holders: list[str]
    message: int = Field(description="The number of one that argues for it.")


class Succession(Output):
    """The sessions whose decisions came before and after one. A session that you cannot read is null."""

    supersedes: UUID | None = None
    superseded_by: UUID | None = None


class OutcomeOut(Succession):
    extraction: ExtractionOut | None
    decisions: list[DecisionOut] = Field(description="The last one holds.")
    options: list[OptionOut] = Field([], description="Empty unless there are several positions.")


class QuestionOut(Succession):
    """A session with a result, and what was decided about it."""

    session: UUID
    room: UUID
    topic: str
    url: str
    decision: DecisionOut | None


class DeliveryAttempt(Output):
    at: datetime
    ok: bool
    text: str


class DeliveryOut(Output):
    id: UUID
    event: str
    sink: str
    state: Literal["held", "pending", "delivered", "failed", "cancelled"]
    replies: list[DeliveryAttempt]
    next_try: datetime | None
    created_at: datetime


class RevisionOut(Output):
    page: int
    title: str
    room: UUID | None = Field(description="Where the page lives. Null is the team's wiki.")
    standing: Standing = Field(description="Of the page: `advice` or `rejected` until a person adopts or edits it.")
    revision: int
    content: str
    session: UUID | None = Field(description="That it came from, if you can read that.")
    sources: list[int]
    author: str | None = Field(description="Null for extraction.")
    created_at: datetime


class HitOut(Output):
    kind: str
    session: UUID | None = Field(description="Null for a page of the team's wiki.")
    number: int | None = Field(description="Of a message.")
    title: str
    url: str
    snippet: str
    marks: list[tuple[int, int]] = Field(description="Where the words are in the snippet, in code points.")
    decision: DecisionOut | None = Field(description="The one that holds for its session.")
    superseded_by: UUID | None


class DecisionSpec(Input):
    choice: Choice
    note: Text = Field("", max_length=10_000, description="For `amended`, the changes.")
    position: Line = Field("", max_length=20, description="The id of one of the outcome's `options`.")
    revisit_on: Day | None = None
    supersedes: UUID | None = Field(None, description="The session whose decision this one replaces.")
