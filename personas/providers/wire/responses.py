"""OpenAI's Responses API."""

from collections.abc import AsyncGenerator, Iterator
from typing import Any
from urllib.parse import parse_qsl

from personas.providers.connections import Connections
from personas.providers.diagnosis import diagnose, refusal
from personas.providers.types import (
    Carried,
    ChatRequest,
    Ending,
    Endpoint,
    Exchange,
    Kind,
    Part,
    Reasoning,
    Retract,
    SentPicture,
    Text,
    ToolCall,
    Usage,
)
from personas.providers.wire import Protocol, chat_models, http, sdks
from personas.providers.wire.http import count
from personas.providers.wire.pictures import add_pictures


async def stream(connections: Connections, endpoint: Endpoint, request: ChatRequest) -> AsyncGenerator[Part, None]:
    await sdks.load("openai.resources.responses")
    import openai

    base_url, _, query = http.address(endpoint.base_url, "", without=("/responses", chat_models.PATH)).partition("?")
    sdk = openai.AsyncOpenAI(
        api_key="in the headers",
        base_url=base_url,
        default_query=dict(parse_qsl(query)),
        max_retries=0,
        http_client=connections.for_sdks(base_url),
    )
    items: list[Any] = [{"role": message.role, "content": message.text} for message in request.messages]
    items += [item for exchange in request.exchanges for item in _items_of(exchange)]
    add_pictures(items[0], request.pictures, _image, "input_text")
    tools: list[Any] = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
    shape: Any = {"format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": True}}
    asked = {"effort": request.dialect.effort, "summary": request.dialect.asks_for_summary and "auto"}
    reasoning: Any = {name: value for name, value in asked.items() if value}
    output: list[dict[str, Any]] = []
    with sdks.errors_of(openai, endpoint):
        events = await sdk.responses.create(
            model=request.model,
            instructions=request.system,
            input=items,
            tools=tools or openai.omit,
            text=shape if request.schema else openai.omit,
            max_output_tokens=request.max_tokens,
            reasoning=reasoning or openai.omit,
            prompt_cache_key=request.cache_key,
            store=False,  # by default, OpenAI keeps every response
            stream=True,
            extra_headers=sdks.headers(endpoint, "OPENAI", openai.omit),
        )
        async with events:
            async for event in events:
                for part in _parts(endpoint, event.to_dict(warnings=False), output):
                    yield part


def _image(picture: SentPicture) -> dict[str, Any]:
    return {"type": "input_image", "image_url": picture.url, "detail": "auto"}


def _items_of(exchange: Exchange) -> list[dict[str, Any]]:
    items = exchange.carried
    if any(item.get("type") == "reasoning" and not item.get("encrypted_content") for item in items):
        # Nothing was stored there, so such reasoning cannot be named by its id; nor then can what followed it.
        kept = (item for item in items if item.get("type") != "reasoning")
        items = [{name: value for name, value in item.items() if name != "id"} for item in kept]
    results = (
        {"type": "function_call_output", "call_id": each.call.id, "output": each.text} for each in exchange.results
    )
    return [*items, *results]


def _parts(endpoint: Endpoint, event: dict[str, Any], output: list[dict[str, Any]]) -> Iterator[Part]:
    match event:
        case {"response": {"usage": dict(usage)}}:
            details = usage.get("input_tokens_details") or {}
            yield Usage(
                count(usage.get("input_tokens")),
                count(usage.get("output_tokens")),
                count(details.get("cached_tokens")),
                count(details.get("cache_write_tokens")),
            )
    match event:
        case {"type": "response.output_text.delta", "delta": str(text)}:
            yield Text(text)
        case {"type": "response.reasoning_summary_text.delta" | "response.reasoning_text.delta", "delta": str(text)}:
            yield Reasoning(text)
        case {"type": "response.output_item.added", "item": {"type": "reasoning"}}:
            yield Reasoning("")  # it may think for minutes and show none of it
        case {"type": "response.output_item.added", "item": {"phase": "final_answer"}}:
            if any(item.get("phase") == "commentary" for item in output):
                yield Retract()
        case {"type": "response.output_item.done", "item": dict(item)}:
            output.append(item)
            if item.get("type") == "function_call":
                yield ToolCall(*(str(item.get(name) or "") for name in ("call_id", "name", "arguments")))
                yield Carried(output)
        case {"type": "response.refusal.done", "refusal": str(words)}:
            raise refusal(endpoint, words)
        case {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}}:
            raise refusal(endpoint, "A content filter stopped the reply")
        case {"type": "response.completed" | "response.incomplete" as type_}:
            yield Ending(truncated=type_ == "response.incomplete")
        case {"type": "response.failed", "response": {"error": error}} | ({"type": "error"} as error):
            raise diagnose(endpoint, error)


PROTOCOL = Protocol(Kind.OPENAI_RESPONSES, stream, chat_models.list_models)
