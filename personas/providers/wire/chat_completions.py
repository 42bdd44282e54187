"""OpenAI's Chat Completions, and the dialects of it that other servers speak."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from personas.providers.connections import Connections
from personas.providers.diagnosis import diagnose, refusal
from personas.providers.types import ChatRequest, Dialect, Effort, Ending, Endpoint, Kind, Part, Reasoning, Text, Usage
from personas.providers.wire import Protocol, chat_tools, http
from personas.providers.wire.caching import mark_for_the_cache
from personas.providers.wire.chat_models import OPENROUTER, PATH, ROUTERAI, dollars, list_models
from personas.providers.wire.http import count
from personas.providers.wire.pictures import add_pictures


async def stream(connections: Connections, endpoint: Endpoint, request: ChatRequest) -> AsyncGenerator[Part, None]:
    url = http.address(endpoint.base_url, PATH, without=(PATH,))
    refused, call_buffer = "", chat_tools.ToolCallBuffer()
    async with aclosing(http.stream(connections.http, endpoint, url, _body(endpoint, request))) as reads:
        async for chunks in reads:
            for chunk in _with_text_joined(chunks):
                if isinstance(chunk, Text):
                    yield chunk
                    continue
                refused += _refusal_in(chunk)
                for part in _parts(endpoint, chunk, call_buffer):
                    yield part
    for part in call_buffer.parts():  # calls that came after the finish reason
        yield part
    if refused:
        raise refusal(endpoint, refused)


def _body(endpoint: Endpoint, request: ChatRequest) -> dict[str, Any]:
    dialect = request.dialect
    chat: list[dict[str, Any]] = [{"role": message.role, "content": message.text} for message in request.messages]
    body: dict[str, Any] = {"model": request.model, "stream": True, dialect.limit_field: request.max_tokens}
    if dialect.asks_for_usage:
        body["stream_options"] = {"include_usage": True}
    if endpoint.is_at(OPENROUTER):
        if request.cache_key:
            body["session_id"] = request.cache_key  # keeps a seat with the upstream that has its cache
        body["plugins"] = [{"id": "context-compression", "enabled": False}]  # it would cut the prompt silently
    if request.schema and endpoint.is_at("deepseek.com"):  # it refuses a schema
        body["response_format"] = {"type": "json_object"}
    elif request.schema:
        shape = {"name": "reply", "schema": request.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    if request.grammar:
        body["grammar"] = request.grammar
    if request.greedy:
        body["temperature"] = 0
    if request.tools:
        body["tools"] = [chat_tools.definition(tool) for tool in request.tools]
        chat += [message for exchange in request.exchanges for message in chat_tools.messages_of(exchange)]
        for message in chat if dialect.wants_reasoning else ():
            if message["role"] == "assistant":
                message.setdefault("reasoning_content", "")
    if _is_a_router(endpoint) and request.model.lstrip("~").startswith("anthropic/"):
        mark_for_the_cache(chat, request.opening)
    add_pictures(chat[0], request.pictures, lambda each: {"type": "image_url", "image_url": {"url": each.url}})
    return {**body, **_reasoning(endpoint, dialect), "messages": [{"role": "system", "content": request.system}, *chat]}


def _reasoning(endpoint: Endpoint, dialect: Dialect) -> dict[str, Any]:
    effort = dialect.effort
    if effort is None:
        if dialect.asks_for_summary and endpoint.is_at("generativelanguage.googleapis.com"):  # never beside an effort
            return {"extra_body": {"google": {"thinking_config": {"include_thoughts": True}}}}
        return {}
    if _is_a_router(endpoint):
        return {"reasoning": {"effort": effort}}
    if endpoint.is_at("deepseek.com"):
        off = effort is Effort.NONE
        return (
            {"thinking": {"type": "disabled"}} if off else {"thinking": {"type": "enabled"}, "reasoning_effort": effort}
        )
    switch = {"chat_template_kwargs": {"enable_thinking": effort is not Effort.NONE}}
    return {"reasoning_effort": effort, **(switch if dialect.switches_template else {})}


def _is_a_router(endpoint: Endpoint) -> bool:
    return endpoint.is_at(OPENROUTER) or endpoint.is_at(ROUTERAI)


def _with_text_joined(chunks: Iterator[Any]) -> Iterator[Any]:
    """Joins adjacent text-only chunks into one `Text`, which costs no more to pass on than a token does."""
    text = ""
    for chunk in chunks:
        if more := _only_text_in(chunk):
            text += more
        else:
            yield from [Text(text), chunk] if text else [chunk]
            text = ""
    if text:
        yield Text(text)


def _only_text_in(chunk: Any) -> str:
    """Returns a chunk's text if it holds nothing else, or "". This is the fast path, for nearly every chunk."""
    try:
        (choice,) = chunk["choices"]
        delta = choice["delta"]
        if choice.get("finish_reason") or chunk.get("usage") or chunk.get("error") or "x_groq" in chunk:
            return ""
        if delta.get("reasoning_content") or delta.get("reasoning") or delta.get("refusal"):
            return ""
        if delta.get("tool_calls") or delta.get("reasoning_details"):
            return ""
        return text if isinstance(text := delta["content"], str) else ""
    except (LookupError, TypeError, ValueError, AttributeError):
        return ""


def _parts(endpoint: Endpoint, chunk: object, call_buffer: chat_tools.ToolCallBuffer) -> Iterator[Part]:
    match chunk:
        case {"error": error} | {"x_groq": {"error": error}} | [{"error": error}] if error:
            raise diagnose(endpoint, {"error": error})
        case {"object": "error"}:
            raise diagnose(endpoint, chunk)
        case {"usage": dict(usage)} | {"x_groq": {"usage": dict(usage)}} if usage:
            yield _usage(endpoint, usage)
    match chunk:
        case {"choices": [dict(choice), *_]}:
            # `message` is from a server that ignored the request to stream.
            if isinstance(delta := choice.get("delta") or choice.get("message"), dict):
                yield from _said(delta.get("reasoning_content") or delta.get("reasoning"), Reasoning)
                yield from _said(delta.get("content"), Text)
                call_buffer.add(delta)
            if reason := choice.get("finish_reason"):
                yield from call_buffer.parts()
                yield _ending(endpoint, reason, choice)


def _said(content: object, kind: type[Text] | type[Reasoning]) -> Iterator[Part]:
    match content:
        case str(text) | {"type": "text", "text": str(text)} if text:
            yield kind(text)
        case {"type": "thinking", "thinking": thoughts}:
            yield from _said(thoughts, Reasoning)
        case list():
            for item in content:
                yield from _said(item, kind)


def _refusal_in(chunk: object) -> str:
    match chunk:
        case {"choices": [{"delta": {"refusal": str(words)}}, *_]}:
            return words
    return ""


def _ending(endpoint: Endpoint, reason: object, choice: dict[str, Any]) -> Ending:
    if reason in ("error", "insufficient_system_resource", "abort", "aborted"):
        raise diagnose(endpoint, {"error": choice.get("error") or f"The reply ended with {reason!r}"})
    if str(reason).startswith("content_filter"):
        raise refusal(endpoint, "A content filter stopped the reply")
    return Ending(truncated=reason in ("length", "model_length"), streamed="delta" in choice or "message" not in choice)


def _usage(endpoint: Endpoint, usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details")
    details = details if isinstance(details, dict) else {}
    prompt, usd = count(usage.get("prompt_tokens")), dollars(endpoint, usage.get("cost"))
    match usage:
        # With the user's own key at the maker, OpenRouter's cost is only its fee.
        case {"is_byok": True, "cost_details": {"upstream_inference_cost": charged}} if usd is not None:
            upstream = dollars(endpoint, charged)
            usd = None if upstream is None else usd + upstream
    return Usage(
        input_tokens=prompt,
        # Gemini counts its thinking in the total only.
        output_tokens=max(count(usage.get("completion_tokens")), count(usage.get("total_tokens")) - prompt),
        cached_tokens=count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")),
        cache_write_tokens=count(details.get("cache_write_tokens")),
        usd=usd,
    )


PROTOCOL = Protocol(Kind.OPENAI_COMPATIBLE, stream, list_models)
