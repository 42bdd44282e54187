"""Tool calls that a model wrote as text, since its server does not know that model's way of calling."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from personas.providers.types import ToolCall

# Each opens a line. A fence does too, but may as well hold an example.
_MARK = r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function="
_OPENING = re.compile(rf"^[ \t]*(?:{_MARK}|(?P<fence>```\w*\s*)?[{{\[])", re.MULTILINE)
_WRAPPING = re.compile(r"(?:\s|[,;]|</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*)*")
_NAMED = re.compile(r"([\w.-]{1,100})\s*(?:\[ARGS\])?\s*(?=\{)")  # Mistral's
_FUNCTION = re.compile(r"<function=([\w.-]{1,100})>(.*?)</function>", re.DOTALL)  # Qwen's and Llama's
_PARAMETER = re.compile(r"<parameter=([\w.-]{1,100})>\n?(.*?)\n?</parameter>", re.DOTALL)
MOST_PLACES = 20  # that are looked at in one reply, so that a long one costs no more than it is long


@dataclass(frozen=True)
class Written:
    calls: tuple[ToolCall, ...]  # none, if it is marked as a call and cannot be read
    is_marked: bool  # by a model's own tag, and not merely JSON
    is_whole: bool  # the reply holds nothing else


def written_calls(text: str) -> Written | None:
    for _, opening in zip(range(MOST_PLACES), _OPENING.finditer(text), strict=False):
        if text.count("```", 0, opening.start()) % 2:
            continue
        is_marked = bool(re.search(_MARK, opening[0]))
        calls, end = _calls_from(text, opening.start())
        if is_marked or (calls and end == len(text)):
            is_whole = not text[: opening.start()].strip() and (end == len(text) or not calls)
            return Written(tuple(calls), is_marked, is_whole)
    return None


def _calls_from(text: str, at: int) -> tuple[list[ToolCall], int]:
    calls: list[ToolCall] = []
    while True:
        wrapping = _WRAPPING.match(text, at)
        at = wrapping.end() if wrapping else at
        try:
            found, end = _call_at(text, at)
        except (ValueError, RecursionError):
            return calls, at
        calls += [ToolCall("", name, each if isinstance(each, str) else json.dumps(each)) for name, each in found]
        at = end


def _call_at(text: str, at: int) -> tuple[list[tuple[str, object]], int]:
    if function := _FUNCTION.match(text, at):
        fields = {name: _typed(value) for name, value in _PARAMETER.findall(function[2])}
        return [(function[1], fields or function[2].strip())], function.end()
    named = _NAMED.match(text, at)
    value, end = json.JSONDecoder(strict=False).raw_decode(text, named.end() if named else at)
    return [(named[1], value)] if named else list(_calls_in(value)), end


def _calls_in(value: object) -> Iterator[tuple[str, object]]:
    match value:
        case [_, *_]:
            yield from (call for each in value for call in _calls_in(each))
        case {"function": dict(inner)} | {"tool_call": dict(inner)} | {"tool_calls": list(inner)}:
            yield from _calls_in(inner)
        case {"name": str(name), **rest} | {"tool": str(name), **rest}:
            yield name, next((rest[key] for key in ("arguments", "parameters", "args", "input") if key in rest), rest)
        case _:
            raise ValueError("This is no call.")


def _typed(value: str) -> object:
    """The tags do not say whether a value is text. A number is left as text, which a tool reads as either."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(value), list | dict):
            return parsed
    return value
