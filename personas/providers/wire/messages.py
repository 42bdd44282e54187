"""Anthropic's Messages API."""

from collections.abc import AsyncGenerator, Iterator
from typing import Any

from aiohttp import ClientSession

from personas.providers.connections import Connections
from personas.providers.diagnosis import refusal
from personas.providers.types import ChatRequest, Ending, Endpoint, ModelInfo, Part, Reasoning, Text, Usage
from personas.providers.wire import http, sdks
from personas.providers.wire.http import count

_NOT_THE_BASE = ("/messages", "/v1")


async def stream(connections: Connections, endpoint: Endpoint, request: ChatRequest) -> AsyncGenerator[Part, None]:
    await sdks.load("anthropic.resources.messages")
    import anthropic

    sdk = anthropic.AsyncAnthropic(
        api_key="in the headers",
        base_url=http.address(endpoint.base_url, "", without=_NOT_THE_BASE),
        max_retries=0,
        http_client=connections.for_sdks,
    )
    messages: list[Any] = [
        {"role": message.role, "content": [{"type": "text", "text": message.text}]} for message in request.messages
    ]
    messages[-1]["content"][0]["cache_control"] = {"type": "ephemeral"}  # nothing is cached unless asked for
    counts: dict[str, int] = {}
    with sdks.errors_of(anthropic, endpoint):
        events = await sdk.messages.create(
            model=request.model,
            system=request.system,
            messages=messages,
            max_tokens=request.max_tokens,
            stream=True,
            extra_headers={**sdks.headers(endpoint, "ANTHROPIC", anthropic.omit), **_older_key_header(endpoint)},
        )
        async with events:
            async for event in events:
                for part in _parts(endpoint, event.to_dict(warnings=False), counts):
                    yield part


def _older_key_header(endpoint: Endpoint) -> dict[str, str]:
    """Anthropic takes a bearer token too; other servers of this API may not."""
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
        case {"delta": {"stop_reason": str(reason)}}:
            yield Ending(truncated=reason in ("max_tokens", "model_context_window_exceeded"))


async def list_models(client: ClientSession, endpoint: Endpoint) -> list[ModelInfo]:
    url = http.address(endpoint.base_url, "/v1/models", without=_NOT_THE_BASE)
    headers = {"anthropic-version": "2023-06-01", **_older_key_header(endpoint)}
    match await http.fetch(client, endpoint, f"{url}?limit=1000", **headers):
        case {"data": list(entries)}:
            return [
                ModelInfo(
                    entry["id"], count(entry.get("max_input_tokens")) or None, count(entry.get("max_tokens")) or None
                )
                for entry in entries
                if isinstance(entry, dict) and isinstance(entry.get("id"), str)
            ]
    return []
