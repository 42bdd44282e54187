"""What goes to a provider and what comes back, the same for every wire protocol."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal
from urllib.parse import urlsplit

from meetingroom.lib.tokens import estimate_tokens

LEAST_OUTPUT_LIMIT = 16  # OpenAI takes no less
LONGEST_MESSAGE = 50_000


class Kind(StrEnum):
    """The wire protocols that the presets use."""

    OPENAI_COMPATIBLE = "openai-compatible"
    OPENAI_RESPONSES = "openai-responses"
    ANTHROPIC = "anthropic"
    OLLAMA = "ollama"


class Effort(StrEnum):
    """How much a model is asked to reason."""

    NONE = "none"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


THINKING_ON, THINKING_OFF = ("adaptive", "enabled"), ("disabled", "between_tools")  # Anthropic's types, the best first


@dataclass(frozen=True)
class Price:
    """A model's price, in US dollars per million tokens."""

    input: Decimal
    output: Decimal
    cached_input: Decimal | None = None
    cache_write: Decimal | None = None

    @property
    def dearest_input(self) -> Decimal:
        """The highest price of an input token: that of a cache write, taken as a quarter more where it is unknown."""
        return max(self.cache_write, self.input) if self.cache_write is not None else self.input * Decimal("1.25")


FREE = Price(Decimal(0), Decimal(0))


@dataclass(frozen=True)
class Endpoint:
    """A provider, ready to be called: its address, key, headers, limits and timeouts."""

    name: str
    kind: str
    base_url: str
    api_key: str = field(default="", repr=False)
    key_variable: str = ""  # where the key came from, for the remedy of a bad one
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # further ones, as secret as the key
    context: int | None = None  # the window as the admin set it, which overrides the provider's
    max_output_tokens: int | None = None  # the admin's, for the seats that name none
    concurrency: int = 8
    first_token_seconds: float = 180
    silence_seconds: float = 60
    thinking_seconds: float = 600
    total_seconds: float = 1800
    check_models: bool = True  # whether a model missing from the provider's list is refused
    prices: Mapping[str, Price] = field(default_factory=dict)  # the admin's, by model

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    def is_at(self, domain: str) -> bool:
        """Whether it is that provider: by its address or, behind a proxy, by the name that it was given."""
        return f".{self.host}".endswith(f".{domain}") or self.name == domain.partition(".")[0]


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a model: its window, output limit, price and capabilities. Only the name is required."""

    name: str
    window: int | None = None
    max_output: int | None = None
    price: Price | None = None
    for_chat: bool = True  # a list also has models for embeddings, speech and images
    takes_tools: bool = True  # unless the provider says otherwise
    takes_pictures: bool | None = None  # if that is known
    writes_calls: bool = False  # its server shows it the tools, but leaves its calls in the text
    takes_effort: bool = True  # unless the provider says otherwise
    thinking_types: tuple[str, ...] = (*THINKING_ON, *THINKING_OFF)  # all but those that the provider rules out
    reasons: bool | None = None  # when it is given no effort, if that is known
    window_is_guessed: bool = False  # from its name
    server: str = ""  # the program that serves it, where that has ways of its own


@dataclass(frozen=True)
class Dialect:
    """How a request must be put for one model on one server."""

    effort: Effort | None = None  # the nearest to what was asked for that it takes
    most_output: int | None = None
    asks_for_summary: bool = False  # of its reasoning
    # Chat Completions.
    limit_field: str = "max_tokens"
    asks_for_usage: bool = True
    wants_reasoning: bool = False  # on every earlier reply, once there are tools; an empty one will do
    switches_template: bool = False  # its chat template turns thinking on and off
    uses_responses: bool = False
    # Messages, and Ollama.
    thinking_types: tuple[str, ...] = (*THINKING_ON, *THINKING_OFF)
    takes_levels: bool = True  # or else only on and off

    def allows(self, limit: int) -> int:
        """Returns the output limit, lowered to the most that the server takes."""
        return min(limit, self.most_output or limit)

    @property
    def thinking_type(self) -> str:
        wanted = THINKING_OFF if self.effort is Effort.NONE else THINKING_ON
        return next((each for each in wanted if each in self.thinking_types), "")


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class SentPicture:
    name: str
    media_type: str
    base64: str = field(repr=False)
    tokens: int

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema


@dataclass(frozen=True)
class ToolCall:
    """A model's request to call a tool."""

    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be JSON

    @property
    def fields(self) -> dict[str, Any] | None:
        """The parsed arguments, or None unless they are a JSON object."""
        try:
            parsed = json.loads(self.arguments.strip() or "{}")
            json.dumps(parsed, ensure_ascii=False, allow_nan=False).encode()  # or it could not be sent back
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) else None


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Carried:
    """What must go back unchanged with the tools' results, such as signed reasoning. Only its adapter can read it."""

    value: Any


@dataclass(frozen=True)
class Exchange:
    """A reply that called tools, and their results."""

    text: str
    carried: Any
    results: tuple[ToolResult, ...]
    carried_tokens: int = 0  # which the provider counts as input, though we cannot read them
    dialect: Dialect | None = None  # in which `carried` was written


@dataclass(frozen=True)
class ChatRequest:
    """One request to a model, for any wire protocol. `messages` alternate strictly, and start and end with the user."""

    model: str
    system: str
    messages: tuple[ChatMessage, ...]
    max_tokens: int
    window: int  # what the prompt was fitted to
    cache_key: str = ""  # the same for all requests that share a prefix
    tools: tuple[ToolSpec, ...] = ()
    exchanges: tuple[Exchange, ...] = ()  # since the last message
    schema: dict[str, Any] | None = None  # of a reply in JSON. Some providers ignore it, so the prompt must say it too
    grammar: str = ""  # in llama.cpp's GBNF, so only for a model that `writes_calls`
    greedy: bool = False  # temperature 0, which only Chat Completions is sent: hosted reasoning models refuse it
    opening: int = 0  # how many characters of the first message all of this seat's requests begin with
    effort: Effort | None = None  # as it was asked for. An adapter sends the dialect's
    reasons: bool = False  # the model is expected to reason, perhaps without showing it
    patient: bool = False  # the last try was given up for its silence
    dialect: Dialect = Dialect()  # set by the client
    pictures: tuple[SentPicture, ...] = ()  # they go before the first message's text

    @property
    def unseen_tokens(self) -> int:
        """The input tokens that `parts` does not show: carried reasoning, pictures and the schema."""
        carried = sum(each.carried_tokens for each in self.exchanges) + sum(each.tokens for each in self.pictures)
        return carried + (estimate_tokens(str(self.schema)) if self.schema else 0)

    def parts(self) -> list[tuple[str, str]]:
        """All that the model reads, as labels and texts. What seldom changes between turns comes first."""
        parts = [("system", self.system), *(("picture", each.name) for each in self.pictures)]
        parts += [(message.role, message.text) for message in self.messages]
        for exchange in self.exchanges:
            parts += [("assistant", exchange.text)] * bool(exchange.text)
            for result in exchange.results:
                parts += [("tool call", f"{result.call.name} {result.call.arguments}"), ("tool result", result.text)]
        if self.tools:
            parts.append(("tools", "\n".join(json.dumps(vars(tool)) for tool in self.tools)))
        return parts


@dataclass(frozen=True)
class Usage:
    """The token counts of one call, and its cost. In a stream, each is a running total that replaces the last."""

    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0  # reasoning included
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    usd: Decimal | None = None  # None when the price is unknown
    estimated: bool = False  # the provider reported no counts, so these are the most that it may bill
    reasoning_tokens: int = 0  # of the output, as far as can be told


@dataclass(slots=True)  # one is made for each token, and a frozen one takes thrice as long
class Text:
    """A streamed piece of the reply's text."""

    text: str


@dataclass(frozen=True)
class Reasoning:
    """A streamed piece of the model's reasoning."""

    text: str  # empty where a block opens whose content is hidden, or only summed up


@dataclass(frozen=True)
class Retract:
    """The text so far has turned out to be reasoning: the reply starts afresh."""


@dataclass(frozen=True)
class Ending:
    """The part of a stream that says that the reply is over. A stream without one has broken off."""

    truncated: bool = False  # the output limit ended it
    streamed: bool = True  # or else the server sent it whole


Delta = Text | Reasoning | Retract
Part = Delta | Usage | Ending | ToolCall | Carried  # what a wire protocol's stream yields


@dataclass(frozen=True)
class Completion:
    """A model's whole reply, with its reasoning, tool calls and usage."""

    text: str
    reasoning: str
    usage: Usage
    truncated: bool
    calls: tuple[ToolCall, ...] = ()
    carried: Any = None
    looped: bool = False  # it was stopped, and so truncated, where it began to repeat itself
    streamed: bool = True
    dialect: Dialect = Dialect()  # in which it was asked

    def is_crowded_out(self, limit: int) -> bool:
        """Whether the reply was truncated because reasoning took most of that limit."""
        return self.truncated and self.dialect.allows(limit) == limit and self.usage.reasoning_tokens > limit / 2

    def exchange(self, results: Iterable[ToolResult]) -> Exchange:
        """Pairs this reply with its tools' results, for the next request."""
        tokens = max(self.usage.reasoning_tokens, estimate_tokens(self.reasoning)) if self.carried else 0
        return Exchange(self.text, self.carried, tuple(results), tokens, self.dialect)
