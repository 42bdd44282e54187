"""The schema of session.json. It holds no ids that are local to an installation, so seats are numbered from 1."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AwareDatetime, Field

from artifacts.extraction.shapes import Change
from artifacts.models import Artifact, Decision
from meetingroom.lib.validation import Output
from personas.providers.types import Effort
from rooms.protocol.course import MOST_ROUNDS
from rooms.protocol.transcript import (
    Control,
    CsoCall,
    Doubt,
    Handover,
    Holder,
    Marks,
    Phase,
    Replacement,
    Skip,
    Subject,
    TurnKey,
    WrapUp,
)
from rooms.types.artifacts import Standing
from rooms.types.replies import ObjectionOut, StandingOut
from rooms.types.requests import MOST_SEATS, OutputLimit

VERSION = 2
Count = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[str, Field(max_length=150)]
Phrase = Annotated[str, Field(max_length=500)]
Long = Annotated[str, Field(max_length=2_000_000)]  # a result can hold the last words of every seat
Slug = Annotated[str, Field(max_length=80)]


class Usage(Output, from_attributes=True):
    input_tokens: Annotated[int, Field(ge=0, lt=2**62)]
    output_tokens: Annotated[int, Field(ge=0, lt=2**62)]
    cached_tokens: Annotated[int, Field(ge=0, lt=2**62)]
    usd: Annotated[float, Field(ge=0, lt=10**6)] | None
    estimated: bool

    def columns(self) -> dict[str, Any]:
        return {**dict(self), "usd": None if self.usd is None else Decimal(f"{self.usd:.8f}")}


class Seat(Output):
    id: int
    name: Annotated[str, Field(min_length=1, max_length=80, pattern=r"\S")]
    role: Annotated[str, Field(max_length=40)]
    kind: Annotated[str, Field(max_length=10)]
    side: Phrase
    persona: Slug
    persona_version: Count | None
    persona_prompt: str
    model: Phrase
    cli: Annotated[str, Field(max_length=40)] = ""
    effort: Effort | Literal[""] = ""
    max_output_tokens: OutputLimit | None = None
    check_first: bool = False


class Message(Output):
    number: int
    kind: Literal["turn", "boss", "cso"]
    seat: int | None
    author: Name
    holder: Holder | None = None
    role: str
    phase: Phase
    round: Annotated[int, Field(ge=0, le=MOST_ROUNDS + 1)]
    content: Long
    created_at: AwareDatetime
    model: Phrase
    usage: Usage | None
    seconds: Annotated[float, Field(ge=0, lt=10**9)]
    notes: list[str]
    # What the rules read.
    take: Count
    seen: Count
    small_model: bool
    marks: Marks


class ExportedEvidence(Output):
    number: Annotated[int, Field(ge=1, lt=10**6)]
    seat: int
    message: int | None  # none if its turn was never posted
    phase: Phase
    round: Annotated[int, Field(ge=0, le=MOST_ROUNDS + 1)]
    tool: Annotated[str, Field(max_length=100)]
    arguments: Long
    result: Long
    failed: bool
    source: Annotated[str, Field(max_length=2083)]

    @property
    def content(self) -> str:
        return self.arguments + self.result


class ControlEntry(Output):
    """An unnumbered entry of the transcript."""

    kind: str
    after: Count
    data: dict[str, Any]


class Outcome(Output):
    answer: int | None = None
    positions: list[int] = []
    notices: list[str] = []


class Summary(Output, from_attributes=True):
    model: Phrase
    headline: str
    changes: list[Change]
    dropped: Count


class ExportedDecision(Output, from_attributes=True):
    choice: Decision.Choice
    note: str
    by: Name
    created_at: AwareDatetime
    position: Annotated[str, Field(max_length=20)] = ""
    conclusion: Long = ""
    revisit_on: date | None = None


class ExportedEdit(Output, from_attributes=True):
    by: Name
    changes: dict[Literal["title", "content", "state", "assignee", "due_on"], tuple[str, str]]
    created_at: AwareDatetime


class ExportedArtifact(Output):
    kind: Artifact.Kind
    title: Annotated[str, Field(min_length=1, max_length=500)]
    content: Long
    sources: list[int]
    state: Artifact.State | None = None  # of a task
    assignee: Name = ""
    touched: bool = False
    due_on: date | None = None
    history: list[ExportedEdit] = []
    standing: Standing | None = None  # of a wiki text


class SetUp(Output, from_attributes=True):
    scenario: Slug
    scenario_title: Annotated[str, Field(max_length=100)]
    format: str
    topic: Annotated[str, Field(min_length=1, max_length=500)]
    long_question: str = ""
    brief: str
    tone: str
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
    max_words: Count
    sections: list[str]
    blind_first: bool
    cso_each_round: bool
    scenario_source: str


class Record(StandingOut, SetUp):
    """Its standing is for readers. An import derives that from the messages again."""

    version: Literal[2]
    id: UUID
    seed: Annotated[str, Field(pattern=r"^\d{1,19}$")]  # as text, since JavaScript's tools would round it
    status: str
    end_reason: Literal["completed", "blocked", "stopped", "budget", "failed"] | None
    reason: str
    verdict: Literal["agreed", "no_agreement", "approve", "request_changes"] | None
    result: str | None
    outcome: Outcome
    objections: list[ObjectionOut]
    usage: Usage
    created_at: AwareDatetime
    started_at: AwareDatetime | None
    finished_at: AwareDatetime | None
    summary: Summary | None
    decisions: Annotated[list[ExportedDecision], Field(max_length=2000)]
    superseded: bool = False  # for readers: an import does not keep it
    artifacts: Annotated[list[ExportedArtifact], Field(max_length=2000)]
    subjects: list[Subject]
    seats: Annotated[list[Seat], Field(min_length=1, max_length=MOST_SEATS + 1)]
    messages: Annotated[list[Message], Field(max_length=5000)]
    controls: Annotated[list[ControlEntry], Field(max_length=5000)]
    evidence: Annotated[list[ExportedEvidence], Field(max_length=50_000)] = []

    def author_of(self, number: int | None, seat: int) -> str:
        """Names who wrote a message or, without one, who has that seat."""
        authors = (each.author for each in self.messages if each.number == number)
        return next(authors, "") or next(each.name for each in self.seats if each.id == seat)

    def left(self, kind: Artifact.Kind) -> list[ExportedArtifact]:
        """Returns the artifacts of one kind."""
        return [each for each in self.artifacts if each.kind == kind]


def reseated_marks(marks: Marks, ids: dict[int, int]) -> Marks:
    """Maps the seat ids in a message's marks through `ids`, and drops every reference to a file.

    Files are not exported, so a file's id would be that of another room's file.
    """
    order = replace(
        marks.order, to=marks.order.to and ids[marks.order.to], waits_for=_turns(marks.order.waits_for, ids)
    )
    return replace(marks.without_files(), order=order, read=())


def reseated_control(control: Control, ids: dict[int, int]) -> Control:
    """Maps the seat ids in a control entry through `ids`."""
    match control:
        case Skip() | Replacement() | Doubt():
            return replace(control, seat=ids[control.seat])
        case Handover():
            findings = (replace(it, seat=ids[it.seat], raised=it.raised.without_files()) for it in control.findings)
            return replace(control, findings=tuple(findings))
        case WrapUp() | CsoCall():
            return replace(control, waits_for=_turns(control.waits_for, ids))
    return control


def without_files(subjects: list[Subject]) -> list[Subject]:
    return [replace(each, file=0) for each in subjects]


def _turns(keys: tuple[TurnKey, ...], ids: dict[int, int]) -> tuple[TurnKey, ...]:
    return tuple((ids[seat], phase, round_, take) for seat, phase, round_, take in keys)
