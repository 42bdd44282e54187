"""Fetches and caches what a provider says about its models."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from aiohttp import ClientSession

from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.tasks import lock_for
from personas.providers import dialects, pricing
from personas.providers.connections import Connections
from personas.providers.errors import Fault, ProviderError
from personas.providers.families import is_blind, reasons_unasked
from personas.providers.types import Endpoint, ModelInfo
from personas.providers.wire import protocol_of

PATIENCE_SECONDS = 4
KEEP_SECONDS, KEEP_FAILURE_SECONDS = 300, 30

T = TypeVar("T")

_answers: dict[tuple[str, ...], tuple[float, Any]] = {}


async def list_models(endpoint: Endpoint, *, afresh: bool = False) -> list[ModelInfo]:
    ask = protocol_of(endpoint.kind).list_models
    listed = await _cached(endpoint, "", lambda http: ask(http, endpoint), afresh=afresh)
    return [each for each in listed if each.name.isprintable()]


async def describe(endpoint: Endpoint, model: str) -> ModelInfo:
    """Returns as much as is known of a model, even if the provider lists nothing: it may still answer a call."""
    info = ModelInfo(model)
    with suppress(ProviderError):
        if ask_about := protocol_of(endpoint.kind).describe:
            info = await _cached(endpoint, model, lambda http: ask_about(http, endpoint, model))
        else:
            info = _listed_as(model, await list_models(endpoint)) or info
    info = replace(info, name=model, window=endpoint.context or info.window)
    if info.reasons is None:
        info = replace(info, reasons=reasons_unasked(model))
    if info.takes_pictures is None and is_blind(model):
        info = replace(info, takes_pictures=False)
    return info if info.window else await asyncio.to_thread(_with_a_window, endpoint, info)


def _with_a_window(endpoint: Endpoint, info: ModelInfo) -> ModelInfo:
    if window := pricing.bundled_window(endpoint, info.name):
        return replace(info, window=window)
    if info.server:  # it loads a model with a window of its own choosing
        return info
    window = pricing.window_by_name(info.name)
    return replace(info, window=window, window_is_guessed=bool(window))


async def check_model(endpoint: Endpoint, model: str) -> None:
    """Raises `Invalid` for a model that the provider surely does not have."""
    # Azure lists base models, not the deployments that it is called by; Ollama forwards cloud models unlisted.
    if not endpoint.check_models or endpoint.is_at("azure.com") or model.endswith(("-cloud", ":cloud")):
        return
    with suppress(ProviderError):
        if _listed_as(model, await list_models(endpoint)):
            return
        listed = await list_models(endpoint, afresh=True)  # it may just have been added
        if listed and not _listed_as(model, listed):
            choices = [f"{endpoint.name}:{each.name}" for each in listed if each.for_chat]
            raise Invalid(unknown("model", f"{endpoint.name}:{model}", choices))


def forget() -> None:
    """Clears the cached model lists and the learnt dialects."""
    _answers.clear()
    dialects.forget()


def _listed_as(model: str, listed: list[ModelInfo]) -> ModelInfo | None:
    by_name = {each.name: each for each in listed}
    routed = model.rpartition(":")[0] if "/" in model else ""  # a router's vendor/model:nitro
    dated = re.compile(re.escape(model.removesuffix("-latest")) + r"-\d{8}")
    names = [model, f"{model}:latest", f"models/{model}", model.removeprefix("models/"), routed]
    return next((by_name[name] for name in [*names, *filter(dated.fullmatch, by_name)] if name in by_name), None)


async def _cached(
    endpoint: Endpoint, about: str, question: Callable[[ClientSession], Awaitable[T]], *, afresh: bool = False
) -> T:
    key = (endpoint.name, endpoint.kind, endpoint.base_url, endpoint.api_key, *endpoint.headers.values(), about)
    answer: T | ProviderError
    async with lock_for(key):  # or sessions that start together would each fetch the list
        until, answer = _answers.get(key, (0, None))
        if afresh or until < time.monotonic():
            answer = await _answer_to(question)
            keep = KEEP_FAILURE_SECONDS if isinstance(answer, ProviderError) else KEEP_SECONDS
            _answers[key] = (time.monotonic() + keep, answer)
    if isinstance(answer, ProviderError):
        raise answer.with_traceback(None)
    return answer


async def _answer_to(question: Callable[[ClientSession], Awaitable[T]]) -> T | ProviderError:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), Connections() as connections:
            return await question(connections.http)
    except ProviderError as error:
        return error
    except Invalid as error:  # the proxy's variable
        return ProviderError(Fault.PERMANENT, str(error), remedy="Correct it where Meeting Room runs.")
    except TimeoutError:
        return ProviderError(Fault.TRANSIENT, f"It gave no answer within {PATIENCE_SECONDS} s.")
