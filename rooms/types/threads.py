"""The requests and replies of web threads and their drafts."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field, HttpUrl, StringConstraints

from meetingroom.lib.validation import Input, Line, Output, Text
from rooms.types.requests import Phrase

MOST_CAPTURED = 20_000
LONGEST_DRAFT = 20_000
LONGEST_ADDRESS = 2083  # that of `HttpUrl`

CommentId = Annotated[Line, StringConstraints(min_length=1, max_length=200)]
DraftText = Annotated[Text, StringConstraints(min_length=1, max_length=LONGEST_DRAFT)]
Remark = Annotated[Text, StringConstraints(min_length=1, max_length=2000)]


def _storable(url: HttpUrl) -> HttpUrl:
    if len(str(url)) > LONGEST_ADDRESS:  # escaping lengthens it, and then it could not be read back
        raise ValueError(f"Too long: the limit is {LONGEST_ADDRESS:,} characters, once escaped.")
    if url.username or url.password:
        raise ValueError("Leave the user name and password out of the address.")
    return url


Address = Annotated[HttpUrl, AfterValidator(_storable)]


class Comment(Input):
    id: CommentId
    parent: Line = Field("", max_length=200, description="The id of the comment that it answers.")
    author: Line = Field("", max_length=200)
    text: Text = Field(description="Plain text, with each link's address after its words.")
    url: Address | None = None
    cut: bool = Field(False, description="Its end is missing.")


class Capture(Input):
    url: Address = Field(description="A second capture of the same address is merged into the first.")
    title: Line = Field("", max_length=300)
    comments: list[Comment] = Field(min_length=1, max_length=MOST_CAPTURED)
    target: Line = Field("", max_length=200, description="A comment to keep, with its ancestors, past the limits.")


class DraftRequest(Input):
    target: CommentId = Field(description="The id of the comment to answer.")
    side: Remark = Field(description="What the reply should hold, and any facts that it may use.")
    persona: Phrase = ""
    writer: Phrase = Field("", description="A model, or `agent` for one of yours over MCP. By default, the team's.")
    reviewer: Phrase = Field("", description="A model that checks the draft first. By default, none.")


class DraftEdit(Input):
    text: DraftText


class SendingBack(Input):
    note: Remark
    text: DraftText | None = Field(None, description="With your edits.")


class Approval(DraftEdit):
    disclose: bool = Field(True, description="Adds a line which says that AI helped.")


class DraftState(StrEnum):
    WANTED = "wanted"  # an agent is to write it
    WRITING = "writing"
    READY = "ready"
    FAILED = "failed"
    APPROVED = "approved"
    SENT_BACK = "sent_back"
    DISCARDED = "discarded"


class DraftOut(Output):
    id: UUID
    thread: UUID
    previous: UUID | None
    status: DraftState
    target: str
    side: str
    persona: str
    writer: str
    reviewer: str
    text: str
    text_to_post: str | None = Field(description="Once it is approved: the text, with any disclosure.")
    review: str
    agreed: bool | None = Field(description="The reviewer's verdict.")
    note: str
    problem: str
    left_out: str = Field(description="What its writer was not shown of the thread.")
    agent_prompt: str | None = Field(description="While it is `wanted`: what to tell your agent.")
    session_url: str | None


class ThreadSummary(Output):
    id: UUID
    url: str
    title: str
    page_url: str = Field(description="On this server.")
    left_out: str
    captured_at: datetime


class ThreadOut(ThreadSummary):
    comments: list[Comment] = Field(description="Each after its parent.")
    drafts: list[DraftOut] = Field(description="Newest first.")
    added: int | None = Field(description="In the reply to a capture: how many comments were new.")


class Choices(Output):
    user: str
    personas: dict[str, str] = Field(description="Their names, by slug.")
    models: list[str]
    labels: dict[str, str] = Field(description="How a model did in the reviewer check.")
    problems: list[str] = Field(description="Why a provider listed no models.")
    disclosure: str
