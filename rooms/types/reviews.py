"""What one code review hands on to the next."""

from typing import Annotated

from pydantic import Field

from meetingroom.lib.validation import Input, Line, Text
from personas.providers.types import LONGEST_MESSAGE
from rooms.protocol.forms import Severity

MOST_FINDINGS, MOST_REPLIES, LONGEST_REPLY = 2000, 10, 1500
Name = Annotated[Line, Field(max_length=1000)]
Words = Annotated[Text, Field(max_length=LONGEST_MESSAGE)]
Number = Annotated[int, Field(ge=0, lt=10_000)]


class Reply(Input):
    """What a person said of a finding."""

    author: Name
    text: Text = Field(max_length=LONGEST_REPLY)


class Finding(Input):
    """A finding that stands, or that was overruled and so is not to be raised again."""

    number: Number = Field(gt=0, description="3 for O3.")
    role: Name = Field("", description="Of the reviewer who is to close it.")
    severity: Severity = Severity.BLOCKER
    title: Words
    detail: Words = ""
    fix: Words = ""
    path: Name = ""
    line: int = Field(0, ge=0, lt=10**9)
    quote: Words = ""
    is_misquoted: bool = False
    was_checked: bool = Field(False, description="It was backed by evidence.")
    anchor: Name = Field("", description="A digest of the lines around it, which tells equal lines apart.")
    overruled_by: Name = ""
    overruled_because: Words = ""
    replies: list[Reply] = Field([], max_length=MOST_REPLIES)

    @property
    def id(self) -> str:
        return f"O{self.number}"


class ReviewSoFar(Input):
    last: Number = Field(0, description="The highest number that a finding has had.")
    findings: list[Finding] = Field([], max_length=MOST_FINDINGS)
    changes: dict[Name, list[Name]] | None = Field(None, description="Digests of what the diff changed, by file.")


class ReviewSpec(Input):
    so_far: ReviewSoFar | None = Field(None, description="By default, where the room's latest code review left off.")
    set_aside: list[Name] = Field([], max_length=5000, description="Files that were taken out of the diff.")
