"""Parses tool calls that a model wrote as text, since its server does not know that model's way of calling."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from personas.providers.types import ToolCall

_MARK = r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function="
_OPENING = re.compile(
    rf"^[ \t]*+(?:(?P<marked>{_MARK})|(?:```\w*+\s*+)?(?:{_MARK}|[{{\[]))|(?<=[^`\n])(?P<within>{_MARK})", re.MULTILINE
)
_WRAPPING = re.compile(r"(?:\s|[,;]|</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*)*")
_NAMED = re.compile(r"([\w.-]{1,100})\s*+(?:\[ARGS\]\s*+)?(?=\{)")  # Mistral's
_FUNCTION = re.compile(r"<function=([\w.-]{1,100})>(.*?)</function>", re.DOTALL)  # Qwen's and Llama's
_PARAMETER = re.compile(r"<parameter=([\w.-]{1,100})>(.*)", re.DOTALL)
_PYTHON = re.compile(r"\[\w{1,100}\(")
LONGEST_PYTHON = 4000
MOST_PLACES = 20  # that are looked at in one reply, so that a long one costs no more than it is long


@dataclass(frozen=True)
class WrittenCalls:
    calls: tuple[ToolCall, ...]  # none, if it is marked as a call and cannot be read
    is_marked: bool  # by a model's own tag, and not merely JSON
    is_whole: bool  # the reply holds nothing else


def written_calls(text: str) -> WrittenCalls | None:
    for _, opening in zip(range(MOST_PLACES), _OPENING.finditer(text), strict=False):
        if text.count("```", 0, opening.start()) % 2:
            continue
        calls, end = _calls_from(text, opening.start())
        # In a fence, a mark may be an example; and within a line, only talked about.
        is_marked = bool(opening["marked"] or (opening["within"] and calls))
        if is_marked or (calls and end == len(text)):
            is_whole = not text[: opening.start()].strip() and (end == len(text) or not calls)
            return WrittenCalls(tuple(calls), is_marked, is_whole)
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
        parameters = filter(None, map(_PARAMETER.search, function[2].split("</parameter>")))
        fields = {each[1]: _typed(each[2].removeprefix("\n").removesuffix("\n")) for each in parameters}
        return [(function[1], fields or function[2].strip())], function.end()
    if _PYTHON.match(text, at):
        return _python_calls(text[at:]), len(text)
    named = _NAMED.match(text, at)
    value, end = json.JSONDecoder(strict=False).raw_decode(text, named.end() if named else at)
    return [(named[1], value)] if named else list(_calls_in(value)), end


def _python_calls(text: str) -> list[tuple[str, object]]:
    """Parses Llama's Python-style calls, such as `[read_file(path="a.py")]`. Nothing is run."""
    with suppress(SyntaxError, TypeError, MemoryError):
        match ast.parse(text[:LONGEST_PYTHON], mode="eval").body:
            case ast.List(elts=calls) if all(isinstance(each, ast.Call) for each in calls):
                return [
                    (
                        ast.unparse(call.func),
                        json.dumps({each.arg: ast.literal_eval(each.value) for each in call.keywords}),
                    )
                    for call in calls
                    if isinstance(call, ast.Call)
                ]
    raise ValueError("This is no call.")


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
    """Parses a parameter that is a JSON list or object. A number is left as text, which a tool reads as either."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(value), list | dict):
            return parsed
    return value
