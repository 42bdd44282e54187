"""Sessions and their parts as programs see them: over REST, in events, and from `run --json`."""

from datetime import datetime
from uuid import UUID

from pydantic import ConfigDict, Field

from meetingroom.lib.validation import Output
from rooms.protocol.forms import SecondCall
from rooms.protocol.objections import beyond_title
from rooms.protocol.standing import Firmness
from rooms.types.artifacts import DecisionOut
from rooms.types.requests import SeatSpec
from rooms.types.states import Status


class UsageOut(Output):
    model_config = ConfigDict(from_attributes=True)

    input_tokens: int
    output_tokens: int
    cached_tokens: int = Field(description="Part of input_tokens.")
    usd: float | None = Field(description="Null when a price is unknown.")
    estimated: bool = Field(description="A call gave no counts, so the most that it may cost is counted.")


class BudgetOut(Output):
    usd: float | None
    tokens: int | None
    minutes: float | None


class SeatOut(Output):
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
    tools: list[str] | None = Field(description="Null for its format's usual ones.")
    check_first: bool = False
    problem: str | None = Field(description="Why its last call failed, until one succeeds.")


class QuoteOut(Output):
    path: str
    line: int | None = Field(description="Where it was found, or else as it was cited.")
    page: int | None
    quote: str
    found: bool | None = Field(description="Null if there was no quote to check.")


class ReferenceOut(Output, from_attributes=True):
    id: str
    found: bool = Field(description="False if its writer could have seen no evidence with that id.")


class EvidenceOut(Output):
    """A tool call and its real result, as code recorded them."""

    id: str
    seat: int
    message: int | None = Field(description="The number of the message in whose turn it was made, once that is posted.")
    tool: str
    arguments: str = Field(description="As the seat wrote them, which is nearly always JSON.")
    result: str
    failed: bool
    source: str | None = Field(description="What ran it, or where it was fetched from.")


class FileOut(Output):
    id: int
    name: str
    kind: str = Field(description="text, diff, pdf, docx, odt, sheet, slides, page, notebook or picture.")
    bytes: int = Field(description="Of its text.")
    lines: int
    pages: int | None
    remark: str | None = Field(description="What could not be read of it, and what was masked.")
    in_folder: bool = Field(description="It came in a folder or a ZIP file, so it is not put into prompts by itself.")


class LeftOut(Output):
    name: str
    reason: str


class AttachmentOut(Output):
    id: UUID
    files: list[FileOut]
    left_out: list[LeftOut]


class ObjectionOut(Output):
    id: str
    seat: int
    author: str = Field("", description="Who raised it. In a fork, another may have that seat by now.")
    text: str = Field(description="Its title, in one line.")
    status: str
    raised_in: int | None = Field(description="A message's number. Null for one from an earlier review.")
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
    evidence: list[ReferenceOut] = Field([], description="It is backed by evidence if one of these was found.")
    checked_before: bool = Field(False, description="Evidence backed it in the earlier review that it comes from.")
    defence: str | None = None
    defence_quotes_not_found: list[str] = []

    @property
    def checked_defence(self) -> str:
        marks = (f"(Its quote of {place} was not found.)" for place in self.defence_quotes_not_found)
        return "\n\n".join([self.defence or "", *marks])

    @property
    def beyond_title(self) -> str:
        return beyond_title(self.text, self.detail or self.text, self.fix or "")


class FormOut(Output):
    """What the turn decided. A review's objections are with the session's."""

    source: str = Field(description="markers, typed, second_call, or none if no form could be had.")
    accepts: bool | None = None
    ranking: list[str] | None = Field(None, description="In the letters of the voter's own paper.")
    ranked: list[str] | None = Field(None, description="What those letters stood for.")
    reason: str | None = None
    conclusion: str | None = None
    second_call: SecondCall | None = None


class HolderOut(Output):
    """An answer that came to a position."""

    seat: int
    author: str
    model: str = Field(description="Or cli:NAME, an agent, or a person.")
    message: int


class PositionOut(Output):
    id: str
    conclusion: str
    seats: list[int] = Field(description="The ids of those that hold it now.")
    evidence: list[str] = Field(description="The ids of what its answers ran or cite.")
    before: list[HolderOut] = Field(description="Among the first answers.")
    after: list[HolderOut] = Field(description="Among each member's last.")
    points: int | None = Field(description="In the ballot, if one was counted.")
    joined_in: list[int] = Field(description="The messages in which the chair joined other wordings to it.")


class StandingOut(Output):
    """What a council or a synthesis found."""

    conclusion: str | None = Field(None, description="A council's answer in one line, once it has a result.")
    firmness: Firmness | None = Field(None, description="Once it has a result.")
    how_firm: str | None = Field(None, description="The same in words, with what it does not rest on.")
    positions: list[PositionOut] = Field([], description="Those that a member holds, the leading one first.")
    abandoned_positions: list[PositionOut] = Field([], description="Those that all their holders gave up.")


class MessageOut(Output):
    number: int
    kind: str
    seat: int | None
    author: str
    role: str
    side: str | None = Field(None, description="That it argued for.")
    phase: str
    round: int
    content: str
    created_at: datetime
    to: int | None = Field(description="The seat to which the Boss spoke.")
    model: str | None
    usage: UsageOut | None
    notes: list[str] = Field(description="What was cut from the reply, or left out of its prompt.")
    quotes: list[QuoteOut]
    evidence: list[ReferenceOut] = []
    form: FormOut | None = None


class SessionOut(StandingOut):
    id: UUID
    room: UUID
    url: str
    scenario: str
    format: str
    topic: str = Field(description="Its title: the question on one line, or how a long one begins.")
    question: str = Field("", description="The whole of it.")
    rounds: int
    status: Status
    pause_reason: str | None
    end_reason: str | None
    error: str | None = Field(description="Why it failed.")
    verdict: str | None
    result: str | None = Field(description="Markdown.")
    answer_in: int | None = Field(None, description="The number of the message that the result gives as the answer.")
    notices: list[str] = Field([], description="What the result begins with, such as that a seat was skipped.")
    decision: DecisionOut | None = Field(None, description="What a person made of the result. It outranks it.")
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


class RoomOut(Output):
    id: UUID
    url: str
    title: str
    owner: str | None
    visibility: str
    sessions: list[UUID]
    created_at: datetime


class ScenarioOut(Output):
    slug: str
    title: str
    summary: str
    goal: str
    format: str
    roles: list[str]
    has_verdict: bool
    has_findings: bool = Field(description="It reviews a diff.")
    rounds: int
    seats: list[SeatSpec]
    source: str


class PictureOut(Output):
    id: int = Field(description="GET /pictures/{id} gives it.")
    line: int = Field(description="Which stands for it in the text.")
    media_type: str
    width: int
    height: int


class FileWithText(FileOut):
    text: str
    pictures: list[PictureOut]


class PartOut(Output):
    role: str
    text: str


class RequestOut(Output):
    window: int
    output_limit: int
    parts: list[PartOut]


class RequestsOut(Output):
    requests: list[RequestOut]


class PlannedSeat(Output):
    name: str
    role: str
    kind: str
    persona: str | None
    model: str | None
    fallback: str | None
    cli: str | None
    computer: str | None = Field(description="The one that starts its CLI, if that is not whoever starts the session.")
    side: str | None


class Estimate(Output):
    """If every turn is taken, at the length that is asked for, with the reasoning that is expected."""

    turns: int
    tokens: int
    usd: float | None = Field(description="Null when a price is unknown.")
    budget: BudgetOut
    seats: list[PlannedSeat]
    notices: list[str] = Field(description="About local models, such as a download.")
    text: str
