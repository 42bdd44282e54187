import asyncio
from dataclasses import replace

import pytest

from personas.providers import catalog
from personas.providers.client import Client
from personas.providers.errors import ProviderError
from personas.providers.types import ChatMessage, ChatRequest, Endpoint, Kind

KEY = "sk-test-0123456789"
CHAT = (ChatMessage("user", "First"), ChatMessage("assistant", "Second"), ChatMessage("user", "Third"))


def endpoint(provider, kind=Kind.OPENAI_COMPATIBLE, name="lab", **options):
    return Endpoint(name, kind, **{"base_url": provider.url, "api_key": KEY, **options})


def call(provider, *replies, model="alpha", on_delta=lambda delta: None, asked=None, **options):
    async def complete():
        target = endpoint(provider, **options)
        request = ChatRequest(model, "Be brief.", CHAT, max_tokens=500, window=8000, cache_key="seat-1")
        request = replace(request, **asked or {})
        async with Client() as client:
            return await client.complete(target, await catalog.describe(target, model), request, on_delta)

    provider.queue += replies
    return asyncio.run(complete())


def failure(provider, *replies, **options):
    with pytest.raises(ProviderError) as raised:
        call(provider, *replies, **options)
    return raised.value


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}
