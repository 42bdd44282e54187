"""Tool calls in Chat Completions: gathered from a stream's pieces, and sent back with their results."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from personas.providers.types import Carried, Exchange, Part, ToolCall, ToolSpec

_REASONING_FIELDS = ("reasoning_content", "reasoning")  # each server takes back only the one that it sends


@dataclass
class _Call:
    index: object
    id: str
    name: str = ""
    arguments: str = ""
    extra: dict[str, Any] = field(default_factory=dict)


class ToolCallBuffer:
    """Assembles streamed fragments into tool calls, and keeps the reasoning that must be sent back with them."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._reasoning: dict[str, Any] = {}

    def add(self, delta: dict[str, Any]) -> None:
        for name in _REASONING_FIELDS:
            if isinstance(text := delta.get(name), str) and text:
                self._reasoning[name] = self._reasoning.get(name, "") + text
        for detail in _objects(delta.get("reasoning_details")):
            self._add_detail(detail)
        for piece in _objects(delta.get("tool_calls")):
            self._add_piece(piece)

    def parts(self) -> Iterator[Part]:
        """Yields the calls gathered since it was last asked, and what must be sent back with their results."""
        calls, self._calls = self._calls, []
        yield from (ToolCall(call.id, call.name, call.arguments) for call in calls)
        if calls:
            yield Carried((self._reasoning, [call.extra for call in calls]))

    def _add_piece(self, piece: dict[str, Any]) -> None:
        function = next(iter(_objects([piece.get("function")])), {})
        index, id_, name = piece.get("index"), str(piece.get("id") or ""), str(function.get("name") or "")
        call = next((each for each in reversed(self._calls) if each.index == index), None)
        # Some servers give no index, or 0 for every call, or no id.
        if call is None or (id_ != call.id if id_ and call.id else name and call.name):
            self._calls.append(call := _Call(index, id_))
        arguments = function.get("arguments") or ""
        call.name = call.name or name
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if signature := piece.get("extra_content"):  # Gemini refuses the next request without it
            call.extra["extra_content"] = signature

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """Joins the pieces of one of OpenRouter's reasoning blocks, whose signature holds only for the whole."""
        details = self._reasoning.setdefault("reasoning_details", [])
        name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(detail.get("type")))
        if name and details and all(details[-1].get(key) == detail.get(key) for key in ("type", "index")):
            whole = f"{details[-1].get(name) or ''}{detail.get(name) or ''}"
            details[-1] |= {key: value for key, value in detail.items() if value} | {name: whole}
        else:
            details.append(detail)


def definition(tool: ToolSpec) -> dict[str, Any]:
    return {"type": "function", "function": vars(tool)}


def messages_of(exchange: Exchange) -> Iterator[dict[str, Any]]:
    reasoning, extras = exchange.carried
    calls = [
        {
            "id": result.call.id,
            "type": "function",
            # Arguments that are not JSON would fail the whole request; the result tells the model of them.
            "function": {"name": result.call.name, "arguments": json.dumps(result.call.fields or {})},
            **(extras[index] if index < len(extras) else {}),
        }
        for index, result in enumerate(exchange.results)
    ]
    yield {"role": "assistant", "content": exchange.text or None, "tool_calls": calls, **reasoning}
    for result in exchange.results:
        yield {"role": "tool", "tool_call_id": result.call.id, "content": result.text}


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
