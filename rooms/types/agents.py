"""What a launcher and the server tell each other. A field that one of them does not know yet is ignored."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from meetingroom.lib.validation import Line, Output, Text

LONGEST_OUTPUT = 2000
MOST_AT_ONCE = 16  # agents on one computer
Word = Annotated[Line, Field(max_length=60)]
MOST_BYTES = 9_500  # of an MCP tool's result: the strictest client passes that on whole


class JoinRequest(Output):
    code: Line = Field(max_length=200)
    cli: Word = ""


class SeatGrant(Output):
    seat: int
    name: str
    cli: str | None
    token: str
    url: str = Field(description="Of the room's page.")


class AgentReport(Output):
    state: Literal["running", "exited", "gave_up"] = "running"
    output: Text = Field("", max_length=LONGEST_OUTPUT)


class SeatStatus(Output):
    wanted: bool = Field(description="False once the session has ended, or goes on without this agent.")
    stuck: bool = Field(description="It was given up on, and nobody has asked for another try.")
    due: bool
    turns_taken: int


class ComputerOffer(Output):
    name: Word = Field(min_length=1)
    process: UUID
    first: bool = Field(description="The process's first call, by which it takes over from any other of that name.")
    versions: dict[Word, Word] = Field(max_length=20, description="By CLI.")
    folder: Line = Field("", max_length=500)
    running: list[int] = Field([], max_length=MOST_AT_ONCE, description="The seats that it has agents for.")


class ComputerOrders(Output):
    ticked: list[str]
    seats: list[SeatGrant] = Field(description="To start agents for.")
