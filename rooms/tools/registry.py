"""The registry of seats' tools. Each is one typed function, whose docstring and parameters the model is shown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from uuid import UUID

from meetingroom.lib.errors import Invalid
from meetingroom.lib.registry import Registry
from meetingroom.lib.validation import Input, arguments_of
from personas.providers.types import ToolSpec
from rooms.protocol.transcript import Span
from rooms.tools.schemas import portable

if TYPE_CHECKING:  # so that a plugin can be imported with no database
    from meetingroom.accounts.models import User
    from rooms.files.room_files import RoomFiles


@dataclass(frozen=True)
class Desk:
    """The context that a tool gets as its first argument: the session, its files, and the limit on the result."""

    session: UUID
    files: "RoomFiles"
    max_tokens: int  # of its result
    read: list[Span] = field(default_factory=list)  # it adds the lines that it gave whole


@dataclass(frozen=True)
class Output:
    """What a tool gives, where plain text does not say enough."""

    text: str
    failed: bool = False
    source: str = ""  # what ran it, or where it was fetched from; the record shows that


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    arguments: type[Input] | None  # None if the function checks them itself
    function: Callable[..., Any]
    reach: str = ""  # what it can get at, in plain words, for whoever starts a session
    is_check: bool = True  # a turn that must begin with a check may begin with it
    reads_room: bool = False  # it only reads the room's files, and marks their lines as quoted itself
    why_not: Callable[["User | None"], str] = lambda _: ""  # why that member, or the operator, cannot give it to seats

    @property
    def name(self) -> str:
        return self.spec.name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


def _tools(value: object) -> Iterator[tuple[str, Tool]]:
    if isinstance(value, Tool):
        yield value.name, value


def _check(_: str, found: Tool) -> None:
    if not found.spec.description:
        raise Invalid("It has no docstring, which is all that a model is told of it.")


TOOLS = Registry("tool", "rooms.tools", _tools, _check)


def tool(function: Callable[..., Any]) -> Tool:
    """Makes a tool of a function or coroutine that takes a `Desk`, and returns text or raises a `Refusal`."""
    parameters = list(signature(function).parameters.values())
    if not any(each.name == "desk" or each.annotation in (Desk, "Desk", each.empty) for each in parameters[:1]):
        raise TypeError(f"The first parameter of the tool {function.__name__} must be desk: Desk.")
    if untyped := [each.name for each in parameters[1:] if each.annotation is each.empty]:
        raise TypeError(f"The parameter {untyped[0]} of the tool {function.__name__} needs a type.")
    arguments = arguments_of(function)
    described = portable(arguments.model_json_schema())
    spec = ToolSpec(function.__name__, " ".join((function.__doc__ or "").split()), described)
    return Tool(spec, arguments, function, reach=spec.description)


def tool_with(**traits: Any) -> Callable[[Callable[..., Any]], Tool]:
    """Is `tool`, for one that sets further fields of `Tool`."""
    return lambda function: replace(tool(function), **traits)


def lines_that_fit(lines: Sequence[str], desk: Desk) -> list[str]:
    """Returns as many of the first lines as fit in a tool's result, with a line to spare."""
    return list(
        lines[: sum(size <= desk.max_tokens * 3 - 150 for size in accumulate(len(line.encode()) + 1 for line in lines))]
    )
