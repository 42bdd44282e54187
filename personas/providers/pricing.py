"""What a call cost: by the admin's price, else the provider's own figure, else its list, else bundled data."""

import re
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from personas.providers.families import family_of
from personas.providers.types import Endpoint, ModelInfo, Price, Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def priced(usage: Usage, endpoint: Endpoint, model: ModelInfo) -> Usage:
    """Returns the usage with its cost in dollars, if a price is known."""
    if price := endpoint.prices.get(model.name):
        return replace(usage, usd=_cost(usage, price))
    if usage.usd is not None:
        return usage
    if model.price:
        return replace(usage, usd=_cost(usage, model.price))
    bundled = _bundled(endpoint, model.name, usage)
    return replace(usage, usd=bundled.total_price) if bundled else usage


def list_price(endpoint: Endpoint, model: ModelInfo, prompt: int = 100_000) -> Price | None:
    """Returns the price per million tokens for a call not yet made. Some prices rise with the tokens of its prompt."""
    if price := endpoint.prices.get(model.name) or model.price:
        return price
    samples = Usage(prompt), Usage(prompt, output_tokens=1000), Usage(prompt, cache_write_tokens=prompt)
    costs = [found.total_price * 10**6 for each in samples if (found := _bundled(endpoint, model.name, each))]
    if len(costs) < len(samples):
        return None
    read, answered, cached = costs
    return Price(read / prompt, (answered - read) / 1000, cache_write=max(read, cached) / prompt)


def bundled_window(endpoint: Endpoint, model: str) -> int | None:
    """Returns the model's context window from the genai-prices data, if it is there."""
    bundled = _bundled(endpoint, model, Usage())
    return bundled.model.context_window if bundled else None


def window_by_name(model: str) -> int | None:
    """Guesses a window: the maker's figure for the longest known part of the name, or else its family's least."""
    if not (family := family_of(model)):
        return None
    import genai_prices

    name, least = family
    for end in [len(name), *reversed([mark.start() for mark in re.finditer(r"[-_:@]", name)])]:
        with suppress(LookupError, ValueError):
            return genai_prices.calc_price(genai_prices.Usage(), name[:end]).model.context_window or least
    return least


def _cost(usage: Usage, price: Price) -> Decimal:
    fresh = max(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0)
    return (
        fresh * price.input
        + usage.cached_tokens * (price.input if price.cached_input is None else price.cached_input)
        + usage.cache_write_tokens * price.dearest_input
        + usage.output_tokens * price.output
    ) / 1_000_000


def _bundled(endpoint: Endpoint, model: str, usage: Usage) -> "PriceCalculation | None":
    """Prices the usage from the genai-prices data, by the provider's address: a reseller's price is not the maker's."""
    if not endpoint.base_url.startswith("https://"):
        return None  # spares a local server the import
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    with suppress(LookupError, ValueError):
        return genai_prices.calc_price(counts, model.removeprefix("models/"), provider_api_url=endpoint.base_url)
    return None
