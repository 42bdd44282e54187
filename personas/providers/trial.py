"""Tests a provider with a real call of a few tokens. A list of models proves too little: some give it for any key."""

from dataclasses import replace
from decimal import Decimal

from personas.providers import catalog, pricing
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatMessage, ChatRequest, Endpoint, ModelInfo

SECONDS = 60
OUTPUT_LIMIT = 2000  # it may reason first
MOST_TRIED = 3  # a list may hold models that this key cannot call


async def try_provider(endpoint: Endpoint, model: str = "") -> str:
    """Makes a test call to the named model, or else to the cheapest that works. Returns the model that answered."""
    names = [model] if model else await _cheapest(endpoint)
    errors = []
    for name in names:
        try:
            await try_model(endpoint, name)
            return name
        except ProviderError as error:
            errors.append(error)
            if error.fault in (Fault.TRANSIENT, Fault.SILENCE):
                break
    raise errors[0]


async def try_model(endpoint: Endpoint, name: str) -> None:
    info = await catalog.describe(endpoint, name)
    window, question = min(info.window or 8192, 8192), ChatMessage("user", "Reply with the one word OK.")
    limit = min(OUTPUT_LIMIT, window // 4, info.max_output or OUTPUT_LIMIT)
    request = ChatRequest(name, "You are being tested, so be brief.", (question,), limit, window)
    impatient = replace(endpoint, first_token_seconds=SECONDS, thinking_seconds=SECONDS)
    try:
        async with Client() as client:
            await client.complete(impatient, info, request, lambda _: None)
    except ProviderError as error:
        if error.fault is not Fault.NO_ROOM:  # it did answer, though only with reasoning
            raise


async def _cheapest(endpoint: Endpoint) -> list[str]:
    def cost(info: ModelInfo) -> Decimal:
        price = pricing.list_price(endpoint, info)
        return price.output if price and price.output > 0 else Decimal("Infinity")  # free ones are often overloaded

    listed = [each for each in await catalog.list_models(endpoint, afresh=True) if each.for_chat]
    if not listed:
        raise ProviderError(
            Fault.PERMANENT, f"{endpoint.name} lists no models.", remedy="Pull or load one, or name one."
        )
    return [each.name for each in sorted(listed, key=cost)[:MOST_TRIED]]
