"""What a scenario file or a request may say, and within which limits."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Base64Bytes, ConfigDict, Field, StringConstraints, field_validator, model_validator

from meetingroom.lib.sizes import MOST_FILES
from meetingroom.lib.validation import Input, Line, Text
from personas.providers.types import LEAST_OUTPUT_LIMIT, LONGEST_MESSAGE, Effort
from rooms.protocol.course import MOST_ROUNDS
from rooms.protocol.fields import FormFields
from rooms.protocol.titles import LONGEST_TITLE
from rooms.types.reviews import ReviewSpec
from rooms.types.states import Visibility

CLI_PREFIX = "cli:"
MOST_SEATS = 8
LONGEST_PHRASE = 500
LONGEST_BRIEF = 200_000

Rounds = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
OutputLimit = Annotated[int, Field(ge=LEAST_OUTPUT_LIMIT, le=10**6)]
Brief = Annotated[Text, Field(max_length=LONGEST_BRIEF)]
Question = Annotated[Text, StringConstraints(min_length=1, max_length=LONGEST_BRIEF)]
Content = Annotated[Text, StringConstraints(min_length=1, max_length=LONGEST_MESSAGE)]
Phrase = Annotated[Line, StringConstraints(max_length=LONGEST_PHRASE)]
Tools = Annotated[list[Phrase], Field(max_length=100)] | None


class ReasoningOptions(Input):
    """What a seat, a scenario and a request can each say. A seat's own word holds, and then the request's."""

    effort: Effort | None = Field(None, description="How much a model reasons. By default, as it does by itself.")
    max_output_tokens: OutputLimit | None = Field(
        None, description="The limit of a reply with its reasoning. By default the provider's, or it follows the model."
    )

    def with_defaults(self, *others: "ReasoningOptions") -> Self:
        given = {name: [getattr(each, name) for each in (self, *others)] for name in ReasoningOptions.model_fields}
        return self.model_copy(update={name: next(filter(None, values), None) for name, values in given.items()})


class SeatSpec(ReasoningOptions):
    role: Phrase
    persona: Phrase = ""
    name: Line = Field("", max_length=60)
    kind: Literal["model", "agent", "human"] = "model"
    user: Phrase = Field("", description="Who takes a human seat. By default, whoever starts the session.")
    model: Phrase = Field("", description="`cli:codex` is short for the kind `agent` with that `cli`.")
    cli: Phrase = Field("", description="Which program takes an agent seat. By default, any MCP client.")
    computer: Phrase = Field("", description="One of yours that runs `agent serve`. It then starts the CLI by itself.")
    fallback: Phrase = ""
    side: Phrase = ""
    tools: Tools = Field(None, description="By default, its format's usual ones.")
    check_first: bool | None = Field(None, description="Its answers and reviews must begin with a tool call.")

    @model_validator(mode="before")
    @classmethod
    def _spell_out_a_cli(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if isinstance(model := data.get("model"), str) and model.strip().startswith(CLI_PREFIX):
            kind = "human" if data.get("kind") == "human" else "agent"
            return {**data, "kind": kind, "model": "", "cli": model.strip().removeprefix(CLI_PREFIX) or "?"}
        return {"kind": "agent", **data} if data.get("cli") else data

    def with_session_model(self, model: str) -> Self:
        """As it is in a session whose model may be a CLI."""
        if self.kind != "model" or self.model or not model.startswith(CLI_PREFIX):
            return self
        return self.model_copy(update={"kind": "agent", "cli": model.removeprefix(CLI_PREFIX) or "?"})


class FileSpec(Input):
    model_config = ConfigDict(str_strip_whitespace=False)

    name: Phrase
    text: Annotated[str, StringConstraints(min_length=0)] | None = None  # any constraint refuses a lone surrogate
    base64: Base64Bytes | None = None

    @field_validator("base64", mode="before")
    @classmethod
    def _is_only_base64(cls, value: object) -> object:
        """The decoder would drop any other character, and go on."""
        if isinstance(value, str) and (other := re.search(r"[^A-Za-z0-9+/=\s]", value)):
            raise ValueError(f"{other[0]!r} is no part of standard Base64.")
        return value

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is None) == (self.base64 is None):
            raise ValueError("Give either text or base64.")
        return self


class _Layer(Input):
    def over(self, other: Self | None) -> Self:
        """The other's fields, where this gives none."""
        return other.model_copy(update=self.model_dump(exclude_unset=True)) if other else self


class BudgetSpec(_Layer):
    usd: Annotated[Decimal, Field(ge=0, lt=10**6)] | None = Field(None, description="0 allows only free models.")
    tokens: Annotated[int, Field(gt=0, lt=10**12)] | None = None
    minutes: Annotated[float, Field(gt=0, lt=10**6)] | None = Field(None, description="While it is running.")


class CsoSpec(_Layer):
    model: Phrase = Field("", description="By default, the first seat's.")
    persona: Phrase = "cso"
    each_round: bool = False


class ScenarioSpec(ReasoningOptions):
    """A scenario's frontmatter."""

    format: Phrase
    title: Line = Field("", max_length=100)
    summary: Phrase = ""
    goal: Line = Field("", max_length=80)
    rounds: Rounds | None = None
    tools: Tools = None
    check_first: bool = False
    sections: list[Annotated[Line, StringConstraints(min_length=1, max_length=60)]] = Field([], max_length=12)
    tone: Phrase = ""
    max_words: int = Field(250, ge=10, le=5000)
    blind_first: bool | None = None
    cso: CsoSpec | None = None
    budget: BudgetSpec | None = None
    seats: list[SeatSpec] = Field(default_factory=list, max_length=MOST_SEATS)


class Assignment(Input):
    """A model, a persona or both, each for the role's next seat that has not been given one. It may add a seat."""

    role: Phrase
    model: Phrase = ""
    persona: Phrase = ""


class SessionRequest(ReasoningOptions):
    scenario: Line = Field(min_length=1, max_length=80)
    topic: Question = Field(description="The question. A long one gets a short title.")
    brief: Brief = Field("", description="Added to the scenario's own.")
    tone: Phrase = ""
    rounds: Rounds | None = None
    model: Phrase = Field("", description="For the seats that name none.")
    seats: Annotated[list[SeatSpec], Field(max_length=MOST_SEATS)] | None = Field(
        None, description="Replaces the scenario's cast."
    )
    assign: list[Assignment] = Field(
        default_factory=list, max_length=2 * MOST_SEATS, description="Changes the cast, and keeps the rest of it."
    )
    fallback: Phrase = Field("", description="For the seats that name none.")
    sides: list[Phrase] = Field(default_factory=list, max_length=MOST_SEATS, description="Of a debate, in seat order.")
    room: Phrase = Field("", description="An existing room's id. By default, a new private room.")
    scenario_source: Text = Field("", description="A scenario file's text, to run in place of a stored scenario.")
    files: list[FileSpec] = Field(default_factory=list, max_length=MOST_FILES)
    attachments: list[UUID] = Field(default_factory=list, max_length=200, description="From `POST /attachments`.")
    tools: Tools = Field(None, description="For the seats that name none.")
    check_first: bool | None = Field(None, description="For the seats that do not say.")
    let_in: list[Phrase] = Field(
        default_factory=list,
        max_length=MOST_SEATS,
        description="Members whom the scenario seats, and who may read the room for that.",
    )
    deliver: bool = Field(False, description="Sends it to the sinks, though its room is private.")
    extract: bool = Field(True, description="Takes a summary, tasks and wiki pages from it.")
    review: ReviewSpec | None = Field(None, description="For a code review.")
    on_failure: Literal["pause", "fail"] = "pause"
    cso: CsoSpec | None = None
    budget: BudgetSpec | None = None


class ForkRequest(Input):
    after: int = Field(ge=0, description="The number of the last message to share.")
    seats: Annotated[list[SeatSpec], Field(max_length=MOST_SEATS)] | None = Field(
        None, description="The same roles in the same order. What a seat leaves out stays as it was."
    )
    budget: BudgetSpec | None = None


class BossMessage(Input):
    content: Content
    to: int | None = Field(None, description="The id of a seat, which then speaks next.")
    interrupt: bool = Field(False, description="Cancels the turns in progress, which then start over.")


class SeatMessage(FormFields):
    content: Annotated[Text, StringConstraints(max_length=LONGEST_MESSAGE)] = Field(
        "", description="It can be left out of a turn that fills in a form."
    )
    turn: int | None = Field(None, description="From `turn.started`. With it, a repeat cannot post twice.")


class MoreRounds(Input):
    rounds: Rounds = 1


class Overruling(Input):
    reason: Phrase = ""


class SeatChange(Input):
    model: Phrase


class RoomChange(Input):
    """What it leaves out stays."""

    visibility: Visibility | None = None
    title: Line | None = Field(None, min_length=1, max_length=LONGEST_TITLE)
