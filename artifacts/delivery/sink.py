"""The base class of sinks, what they are sent, and the registry of their kinds."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal, get_args

from pydantic import Field

from meetingroom.lib.errors import Invalid
from meetingroom.lib.registry import Registry
from meetingroom.lib.validation import Input, Line

Event = Literal["started", "paused", "stalled", "result", "complete", "decided"]
EVENTS: tuple[Event, ...] = get_args(Event)
USUAL_EVENTS: tuple[Event, ...] = ("complete", "decided")
LONGEST_REPLY = 500


class NotDelivered(Exception):
    """A sink did not take a delivery. The message is kept as the sink's reply."""

    def __init__(self, reply: str, *, for_good: bool = False, retry_after: float = 0) -> None:
        """`retry_after` is the seconds for which the sink asks to be left alone."""
        super().__init__(reply)
        self.for_good, self.retry_after = for_good, retry_after


@dataclass(frozen=True)
class Parcel:
    """What a sink is sent: the event's JSON, and a function that builds the bundle's files."""

    id: str  # the same in every try
    event: str
    body: str  # JSON
    fields: dict[str, Any]  # the same, parsed
    bundle: Callable[[], Awaitable[dict[str, bytes]]]


class Sink(Input):
    """A destination for deliveries. Its fields are those of its table in config.toml."""

    type: str
    name: Line = Field("", max_length=80)
    events: list[Event] = list(USUAL_EVENTS)

    @property
    @abstractmethod
    def target(self) -> str:
        """The address, path or command that tells it from another of its kind. It may be a secret."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What members see it called, if it has no name."""

    @property
    def key(self) -> str:
        return sha256(f"{self.type} {self.target}".encode()).hexdigest()

    @abstractmethod
    async def send(self, parcel: Parcel) -> str:
        """Delivers the parcel and returns the reply, or raises `NotDelivered` or `OSError`.

        It must not block the loop.
        """

    def __str__(self) -> str:
        return self.name or self.description[:200]


def _kinds(value: object) -> Iterator[tuple[str, type[Sink]]]:
    if isinstance(value, type) and issubclass(value, Sink):
        if not value.model_fields["type"].is_required():
            yield value.model_fields["type"].default, value
        elif not value.__abstractmethods__:  # no mere base, so `_check` is to name it
            yield value.__name__, value


def _check(_: str, kind: type[Sink]) -> None:
    if kind.model_fields["type"].is_required():
        raise Invalid('Give it a name for config.toml, as in type: str = "log".')
    if kind.__abstractmethods__:
        raise Invalid(f"It lacks {', '.join(sorted(kind.__abstractmethods__))}.")


SINKS = Registry("sink", "artifacts.delivery.sinks", _kinds, _check)


def as_a_reply(data: bytes) -> str:
    """Decodes a sink's output into text that can be stored."""
    return data.decode(errors="replace").replace("\0", "").strip()
