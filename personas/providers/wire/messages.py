"""Anthropic's Messages API."""

import json
from collections.abc import AsyncGenerator, Iterator
from dataclasses import replace
from typing import Any

from aiohttp import ClientSession

from personas.providers.connections import Connections
from personas.providers.diagnosis import refusal
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import (
    THINKING_ON,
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
    SentPicture,
    Text,
    ToolCall,
    Usage,
)
from personas.providers.wire import Protocol, http, sdks
from personas.providers.wire.caching import mark_for_the_cache
from personas.providers.wire.http import count
from personas.providers.wire.pictures import add_pictures

_NOT_THE_BASE = ("/messages", "/v1")
BUDGETS = {Effort.LOW: 2048, Effort.MEDIUM: 8192, Effort.HIGH: 20_000}  # for models that take no effort by name
LEAST_BUDGET = 1024


async def stream(connections: Connections, endpoint: Endpoint, request: ChatRequest) -> AsyncGenerator[Part, None]:
    await sdks.load("anthropic.resources.messages")
    import anthropic

    sdk = anthropic.AsyncAnthropic(
        api_key="in the headers",
        base_url=http.address(endpoint.base_url, "", without=_NOT_THE_BASE),
        max_retries=0,
        http_client=connections.for_sdks(endpoint.base_url),
    )
    messages: list[Any] = [
        {"role": message.role, "content": [{"type": "text", "text": message.text}]} for message in request.messages
    ]
    messages += [message for exchange in request.exchanges for message in _messages_of(exchange)]
    mark_for_the_cache(messages, request.opening)
    add_pictures(messages[0], request.pictures, _image)
    tools: list[Any] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters} for tool in request.tools
    ]
    thinking: Any = _thinking(request)
    output: Any = {"format": {"type": "json_schema", "schema": request.schema}} if request.schema else {}
    if request.dialect.effort and thinking.get("type") == "adaptive":
        output["effort"] = request.dialect.effort
    counts: dict[str, int] = {}
    blocks: dict[object, dict[str, Any]] = {}
    with sdks.errors_of(anthropic, endpoint):
        events = await sdk.messages.create(
            model=request.model,
            system=request.system,
            messages=messages,
            max_tokens=request.max_tokens,
            tools=tools or anthropic.omit,
            thinking=thinking or anthropic.omit,
            output_config=output or anthropic.omit,
            stream=True,
            extra_headers=sdks.headers(endpoint, "ANTHROPIC", anthropic.omit, **_older_key_header(endpoint)),
        )
        async with events:
            async for event in events:
                fields = event.to_dict(warnings=False)
                for part in (*_calls(fields, blocks), *_parts(endpoint, fields, counts)):
                    yield part


def _image(picture: SentPicture) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": picture.media_type, "data": picture.base64}}


def _thinking(request: ChatRequest) -> dict[str, Any]:
    """Returns the request's `thinking` parameter. Unless asked for a summary, a newer model shows none of it."""
    dialect = request.dialect
    summary = {"display": "summarized"} if dialect.asks_for_summary else {}
    match dialect.effort, dialect.thinking_type:
        case None, "adaptive" if summary:  # it thinks unasked, so this changes only what it shows
            return {"type": "adaptive", **summary}
        case Effort() as effort, "enabled":
            budget = min(BUDGETS[effort], request.max_tokens * 3 // 4)
            return {"type": "enabled", "budget_tokens": budget} if budget >= LEAST_BUDGET else {}
        case Effort(), "disabled" | "between_tools" as off:
            return {"type": off}
        case Effort(), "adaptive":
            return {"type": "adaptive", **summary}
    return {}


def _calls(event: dict[str, Any], blocks: dict[object, dict[str, Any]]) -> Iterator[Part]:
    """Gathers the reply's blocks, since its thinking must go back with the tools' results, signed and in order."""
    match event:
        case {"index": index, "content_block": dict(block)}:
            blocks[index] = block
        case {"index": index, "delta": dict(delta)} if index in blocks:
            for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                blocks[index][name] = f"{blocks[index].get(name) or ''}{delta[name]}"
        case {"delta": {"stop_reason": str()}}:
            for block in (each for each in blocks.values() if each.get("type") == "tool_use"):
                arguments = block.pop("partial_json", "") or json.dumps(block.get("input") or {})
                yield (call := ToolCall(str(block.get("id") or ""), str(block.get("name")), arguments))
                block["input"] = call.fields or {}
            yield Carried([block for block in blocks.values() if block.get("text", ".").strip()])


def _messages_of(exchange: Exchange) -> list[dict[str, Any]]:
    results = [
        {"type": "tool_result", "tool_use_id": result.call.id, "content": result.text, "is_error": result.failed}
        for result in exchange.results
    ]
    return [{"role": "assistant", "content": exchange.carried}, {"role": "user", "content": results}]


def _older_key_header(endpoint: Endpoint) -> dict[str, str]:
    """Returns the x-api-key header for other servers of this API, which may not take a bearer token."""
    return {"x-api-key": endpoint.api_key} if endpoint.api_key and not endpoint.host.endswith("anthropic.com") else {}


def _parts(endpoint: Endpoint, event: dict[str, Any], counts: dict[str, int]) -> Iterator[Part]:
    match event:
        case {"message": {"usage": dict(usage)}} | {"usage": dict(usage)}:
            counts |= {name: count(value) for name, value in usage.items() if count(value)}
            cached, written = counts.get("cache_read_input_tokens", 0), counts.get("cache_creation_input_tokens", 0)
            # Here the cached tokens are no part of input_tokens.
            yield Usage(
                counts.get("input_tokens", 0) + cached + written, counts.get("output_tokens", 0), cached, written
            )
    match event:
        case {"delta": {"type": "text_delta", "text": str(text)}}:
            yield Text(text)
        case {"delta": {"type": "thinking_delta", "thinking": str(text)}}:
            yield Reasoning(text)
        case {"content_block": {"type": "thinking" | "redacted_thinking"}}:
            yield Reasoning("")  # it may think for minutes and show none of it
        case {"delta": {"stop_reason": "refusal"}}:
            raise refusal(endpoint, "The reply ended with 'refusal'")
        case {"delta": {"stop_reason": "schema_enforcement_failed"}}:
            raise ProviderError(Fault.TRANSIENT, f"{endpoint.name} could not hold the reply to its schema.")
        case {"delta": {"stop_reason": str(reason)}}:
            yield Ending(truncated=reason in ("max_tokens", "model_context_window_exceeded"))


async def list_models(client: ClientSession, endpoint: Endpoint) -> list[ModelInfo]:
    url = http.address(endpoint.base_url, "/v1/models", without=_NOT_THE_BASE)
    headers = {"anthropic-version": "2023-06-01", **_older_key_header(endpoint)}
    match await http.fetch(client, endpoint, f"{url}?limit=1000", **headers):
        case {"data": list(entries)}:
            return [_model(entry) for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
    return []


def _model(entry: dict[str, Any]) -> ModelInfo:
    info = ModelInfo(entry["id"], count(entry.get("max_input_tokens")) or None, count(entry.get("max_tokens")) or None)
    match entry:
        case {"capabilities": {"image_input": {"supported": bool(sees)}}}:
            info = replace(info, takes_pictures=sees)
    match entry:
        case {"capabilities": {"thinking": {"types": dict(types)}}}:
            refused = [name for name, each in types.items() if isinstance(each, dict) and not each.get("supported")]
            taken = tuple(name for name in info.thinking_types if name not in refused)
            return replace(info, thinking_types=taken, takes_effort=bool({*taken} & {*THINKING_ON}))
    return info


PROTOCOL = Protocol(Kind.ANTHROPIC, stream, list_models)
