"""What a scenario file or a request may say, and within which limits."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from meetingroom.lib.validation import Input, Line, Text
from rooms.models import Visibility

MOST_SEATS = 8
MOST_ROUNDS = 50
LONGEST_TOPIC = 500
LONGEST_BRIEF = 200_000

Rounds = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
Brief = Annotated[Text, Field(max_length=LONGEST_BRIEF)]
Phrase = Annotated[Line, StringConstraints(max_length=500)]


class SeatSpec(Input):
    role: Phrase
    persona: Phrase = ""
    name: Line = Field("", max_length=60)
    kind: Literal["model"] = "model"
    model: Phrase = ""
    fallback: Phrase = ""
    side: Phrase = ""


class ScenarioSpec(Input):
    """A scenario's frontmatter."""

    format: Phrase
    title: Line = Field("", max_length=100)
    summary: Phrase = ""
    rounds: Rounds = 3
    tone: Phrase = ""
    max_words: int = Field(250, ge=10, le=5000)
    blind_first: bool | None = None
    seats: list[SeatSpec] = Field(default_factory=list, max_length=MOST_SEATS)


class SessionRequest(Input):
    scenario: Line = Field(min_length=1, max_length=80)
    topic: Line = Field(min_length=1, max_length=LONGEST_TOPIC)
    brief: Brief = Field("", description="Added to the scenario's own.")
    tone: Phrase = ""
    rounds: Rounds | None = None
    model: Phrase = Field("", description="For the seats that name none.")
    seats: Annotated[list[SeatSpec], Field(max_length=MOST_SEATS)] | None = Field(
        None, description="Replaces the scenario's cast."
    )
    sides: list[Phrase] = Field(default_factory=list, max_length=MOST_SEATS, description="Of a debate, in seat order.")
    room: Phrase = Field("", description="An existing room's id. By default, a new private room.")
    scenario_source: Text = Field("", description="A scenario file's text, to run in place of a stored scenario.")
    on_failure: Literal["pause", "fail"] = "pause"


class SeatChange(Input):
    model: Phrase


class RoomChange(Input):
    visibility: Visibility
