"""Ollama's own API. Its compatible one cannot set the window, and silently drops the messages that do not fit."""

import json
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from aiohttp import ClientSession

from personas.providers.connections import Connections
from personas.providers.diagnosis import diagnose
from personas.providers.types import (
    FREE,
    Carried,
    ChatRequest,
    Effort,
    Ending,
    Endpoint,
    Exchange,
    Kind,
    ModelInfo,
    Part,
    Reasoning,
    Text,
    ToolCall,
    Usage,
)
from personas.providers.wire import Protocol, http
from personas.providers.wire.chat_tools import definition
from personas.providers.wire.http import count

USUAL_WINDOW = 16_384  # a model's whole window can take more memory than its weights


async def stream(connections: Connections, endpoint: Endpoint, request: ChatRequest) -> AsyncGenerator[Part, None]:
    messages: list[dict[str, Any]] = [{"role": message.role, "content": message.text} for message in request.messages]
    messages += [message for exchange in request.exchanges for message in _messages_of(exchange)]
    if request.pictures:
        messages[0]["images"] = [each.base64 for each in request.pictures]
    thoughts: list[str] = []
    body = {
        "model": request.model,
        "messages": [{"role": "system", "content": request.system}, *messages],
        "options": {"num_ctx": request.window, "num_predict": request.max_tokens},
        "truncate": False,
        "shift": False,
        **({"tools": [definition(tool) for tool in request.tools]} if request.tools else {}),
        **({"format": request.schema} if request.schema else {}),
    }
    if effort := request.dialect.effort:
        body["think"] = effort is not Effort.NONE and (effort if request.dialect.takes_levels else True)
    async with aclosing(http.stream(connections.http, endpoint, _address(endpoint, "/api/chat"), body)) as reads:
        async for lines in reads:
            for line in lines:
                for part in _parts(endpoint, line, thoughts):
                    yield part


def _parts(endpoint: Endpoint, line: object, thoughts: list[str]) -> Iterator[Part]:
    match line:
        case {"error": error} if error:
            raise diagnose(endpoint, line)
        case {"message": dict(message)}:
            for field, kind in (("thinking", Reasoning), ("content", Text)):
                if isinstance(text := message.get(field), str) and text:
                    thoughts += [text] * (kind is Reasoning)
                    yield kind(text)
            for call in _calls_in(message):
                yield call
                yield Carried(thoughts)
    if isinstance(line, dict) and line.get("done"):
        counts = [count(line.get(f"{name}_count")) for name in ("prompt_eval", "eval", "prompt_eval_cached")]
        yield Usage(input_tokens=counts[0], output_tokens=counts[1], cached_tokens=counts[2])
        yield Ending(truncated=line.get("done_reason") == "length")


def _calls_in(message: dict[str, Any]) -> Iterator[ToolCall]:
    for call in calls if isinstance(calls := message.get("tool_calls"), list) else ():
        match call:
            case {"function": {"name": str(name), **rest}}:
                yield ToolCall(str(call.get("id") or ""), name, json.dumps(rest.get("arguments") or {}))


def _messages_of(exchange: Exchange) -> Iterator[dict[str, Any]]:
    calls = [{"function": {"name": each.call.name, "arguments": each.call.fields or {}}} for each in exchange.results]
    yield {"role": "assistant", "content": exchange.text, "thinking": "".join(exchange.carried), "tool_calls": calls}
    for result in exchange.results:
        yield {"role": "tool", "tool_name": result.call.name, "content": result.text}


async def list_models(client: ClientSession, endpoint: Endpoint) -> list[ModelInfo]:
    match await http.fetch(client, endpoint, _address(endpoint, "/api/tags")):
        case {"models": list(entries)}:
            names = [str(entry.get("name")) for entry in entries if isinstance(entry, dict)]
            return [ModelInfo(name, for_chat="embed" not in name) for name in names]
    return []


async def describe(client: ClientSession, endpoint: Endpoint, model: str) -> ModelInfo:
    shown = await http.fetch(client, endpoint, _address(endpoint, "/api/show"), {"model": model})
    match shown:
        case {"capabilities": list(can)}:
            info, thinks = _described(endpoint, model, shown), "thinking" in can
            info = replace(info, takes_tools="tools" in can, takes_pictures="vision" in can)
            return replace(info, takes_effort=thinks, reasons=thinks or None)
    return _described(endpoint, model, shown)


def _described(endpoint: Endpoint, model: str, shown: object) -> ModelInfo:
    window = 0
    match shown:
        case {"model_info": dict(facts)}:
            window = next((count(value) for name, value in facts.items() if name.endswith(".context_length")), 0)
    if endpoint.host == "ollama.com" or endpoint.name == "ollama-cloud" or model.endswith(("-cloud", ":cloud")):
        return ModelInfo(model, window or None)
    match shown:
        case {"parameters": str(parameters)} if chosen := re.search(r"^num_ctx\s+(\d{1,9})", parameters, re.MULTILINE):
            return ModelInfo(model, int(chosen[1]), price=FREE)
    return ModelInfo(model, min(window or USUAL_WINDOW, USUAL_WINDOW), price=FREE)


def _address(endpoint: Endpoint, path: str) -> str:
    return http.address(endpoint.base_url, path, without=("/v1", "/api"))


PROTOCOL = Protocol(Kind.OLLAMA, stream, list_models, describe)
