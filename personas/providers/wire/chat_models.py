"""The lists of models of the servers that speak OpenAI's protocols."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from aiohttp import ClientSession

from personas.providers.errors import ProviderError
from personas.providers.types import FREE, Endpoint, ModelInfo, Price
from personas.providers.wire import http
from personas.providers.wire.http import count

PATH = "/chat/completions"
OPENROUTER, ROUTERAI = "openrouter.ai", "routerai.ru"
LM_STUDIO_LOADS_WITH = 4096  # unless its user chose otherwise, which shows only once the model is loaded
_SERVERS = {"llamacpp": "llama.cpp", "organization_owner": "LM Studio", "library": "Ollama"}  # by `owned_by`
_WINDOW_FIELDS = ("context_length", "max_context_length", "max_model_len", "context_window", "max_input_tokens")
_NOT_FOR_CHAT = re.compile(r"embed|whisper|\btts\b|dall-e|moderation|transcribe|realtime|gpt-image|imagen|\bveo\b|sora")


async def list_models(client: ClientSession, endpoint: Endpoint) -> list[ModelInfo]:
    match await http.fetch(client, endpoint, http.address(endpoint.base_url, "/models", without=(PATH, "/responses"))):
        case {"data": list(entries)} | list(entries):
            named = [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
        case _:
            return []
    models = [_model(endpoint, entry) for entry in named]
    if [model.server for model in models] == ["llama.cpp"]:
        return [await _as_llama_cpp_runs_it(client, endpoint, models[0])]
    may_be_lm_studio = endpoint.base_url.startswith("http:") or any(model.server == "LM Studio" for model in models)
    if may_be_lm_studio and not any(model.window for model in models):
        loaded = await _as_lm_studio_runs_them(client, endpoint)
        return [loaded.get(model.name, model) for model in models]
    return models


def _model(endpoint: Endpoint, entry: dict[str, Any]) -> ModelInfo:
    price, max_output = FREE if entry.get("owned_by") == "llamacpp" else None, 0
    if isinstance(pricing := entry.get("pricing"), dict):
        fields = ("prompt", "completion", "input_cache_read", "input_cache_write")
        rates = [dollars(endpoint, pricing.get(name)) for name in fields]
        prompt, completion, cached, written = (rate and rate * 1_000_000 for rate in rates)
        price = None if prompt is None or completion is None else Price(prompt, completion, cached, written)
    if isinstance(upstream := entry.get("top_provider"), dict):
        max_output = count(upstream.get("max_completion_tokens"))
    return ModelInfo(
        name=entry["id"].removeprefix("models/") if entry.get("owned_by") == "google" else entry["id"],
        window=max(count(entry.get(name)) for name in _WINDOW_FIELDS) or None,
        max_output=max_output or None,
        price=price,
        for_chat=not _NOT_FOR_CHAT.search(entry["id"]),
        takes_tools=not isinstance(taken := entry.get("supported_parameters"), list) or "tools" in taken,
        takes_effort=not isinstance(taken, list) or any("reasoning" in str(name) for name in taken),
        takes_pictures=_takes_pictures(entry),
        server=_SERVERS.get(str(entry.get("owned_by")), ""),
    )


def _takes_pictures(entry: object) -> bool | None:
    match entry:
        case {"architecture": {"input_modalities": list(taken)}}:  # OpenRouter
            return "image" in taken
        case {"capabilities": {"vision": bool(sees)}} | {"modalities": {"vision": bool(sees)}}:  # Mistral; llama.cpp
            return sees
    return None


async def _as_llama_cpp_runs_it(client: ClientSession, endpoint: Endpoint, model: ModelInfo) -> ModelInfo:
    """Corrects a model's window and capabilities from llama.cpp's /props.

    Its list has the window that the model was trained to, and it ignores tools that its template cannot show.
    """
    model, props = replace(model, window=None), await _fetch_native_api(client, endpoint, "/props")
    model = replace(model, takes_pictures=_takes_pictures(props))
    match props:
        case {"default_generation_settings": {"n_ctx": window}}:
            model = replace(model, window=count(window) or None)
    match props:
        case {"chat_template_caps": {"supports_tools": False}}:
            model = replace(model, takes_tools=False)
        case {"chat_template_caps": {"supports_tool_calls": False}, "chat_template": str(text)} if (
            "<tool_call>" in text
        ):
            model = replace(model, writes_calls=True)
    match props:
        case {"chat_template": str(template)} if "enable_thinking" in template:
            model = replace(model, reasons=True)
    return model


async def _as_lm_studio_runs_them(client: ClientSession, endpoint: Endpoint) -> dict[str, ModelInfo]:
    """Returns LM Studio's models with their loaded windows, past which it may cut a prompt and say nothing."""
    windows: dict[str, int] = {}
    match await _fetch_native_api(client, endpoint, "/api/v1/models"):
        case {"models": list(entries)}:
            for entry in (each for each in entries if isinstance(each, dict)):
                loaded = dict(_instances(entry.get("loaded_instances")))
                unloaded = min(count(entry.get("max_context_length")) or LM_STUDIO_LOADS_WITH, LM_STUDIO_LOADS_WITH)
                windows |= {str(entry.get("key")): min(loaded.values(), default=unloaded), **loaded}
    return {
        name: ModelInfo(name, window, price=FREE, for_chat=not _NOT_FOR_CHAT.search(name), server="LM Studio")
        for name, window in windows.items()
    }


def _instances(listed: object) -> Iterator[tuple[str, int]]:
    for instance in listed if isinstance(listed, list) else ():
        match instance:
            case {"id": str(name), "config": {"context_length": window}} if count(window):
                yield name, count(window)


async def _fetch_native_api(client: ClientSession, endpoint: Endpoint, path: str) -> object:
    url = http.address(endpoint.base_url, path, without=(PATH, "/responses", "/v1"))
    with suppress(ProviderError):
        return await http.fetch(client, endpoint, url)
    return None


def dollars(endpoint: Endpoint, amount: object) -> Decimal | None:
    """Parses an amount in dollars, from OpenRouter only: others use the same fields for other currencies."""
    if endpoint.is_at(OPENROUTER):
        with suppress(ArithmeticError):
            return usd if 0 <= (usd := Decimal(str(amount))) < 10_000 else None
    return None
