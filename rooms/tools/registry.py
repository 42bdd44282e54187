"""A tool is one typed function. Its docstring and its parameters are what the model is told of it."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist

from meetingroom.lib.db.threads import aside
from meetingroom.lib.errors import Invalid, Refusal, unknown
from meetingroom.lib.validation import Input, arguments_of, validate
from personas.providers.types import ToolCall, ToolResult, ToolSpec
from rooms.files.shelf import Shelf
from rooms.protocol.transcript import Span

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


@dataclass(frozen=True)
class Desk:
    """A tool's first argument."""

    session: UUID
    shelf: Shelf
    room: int  # the tokens that its result may take
    read: list[Span] = field(default_factory=list)  # it adds the lines that it gave whole


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    arguments: type[Input]
    function: Callable[..., Any]


TOOLS: dict[str, Tool] = {}


def tool(function: FunctionT) -> FunctionT:
    """It takes a `Desk`, returns text, and raises a `Refusal` for the model to read. It may be a coroutine."""
    arguments = arguments_of(function)
    schema = arguments.model_json_schema()
    # Only the keywords that every provider takes.
    properties = {
        name: {key: value for key, value in each.items() if key in ("type", "description", "enum", "items")}
        for name, each in schema["properties"].items()
    }
    described = {"type": "object", "properties": properties, "required": schema.get("required", [])}
    spec = ToolSpec(function.__name__, " ".join((function.__doc__ or "").split()), described)
    TOOLS[spec.name] = Tool(spec, arguments, function)
    return function


async def call_tool(call: ToolCall, offered: Sequence[str], desk: Desk) -> ToolResult:
    """A bad call is answered like any other, so that the model can do better."""
    try:
        if call.name not in offered:
            raise Invalid(unknown("tool", call.name, offered))
        if call.fields is None:
            raise Invalid("The arguments are not a JSON object.")
        chosen = TOOLS[call.name]
        arguments = dict(validate(chosen.arguments, call.fields))
        if inspect.iscoroutinefunction(chosen.function):
            return ToolResult(call, await chosen.function(desk, **arguments))
        return ToolResult(call, await aside(chosen.function, desk, **arguments))
    except Refusal as refusal:
        return ToolResult(call, f"Error: {' '.join(str(refusal).split())[:1000]}", failed=True)
    except ObjectDoesNotExist:
        return ToolResult(call, "Error: That file has just been removed.", failed=True)


def fitting(lines: Sequence[str], desk: Desk) -> list[str]:
    """As many of the first as there is room for, with a line to spare."""
    return list(
        lines[: sum(size <= desk.room * 3 - 150 for size in accumulate(len(line.encode()) + 1 for line in lines))]
    )
