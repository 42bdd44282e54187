"""Resolves a `provider:model` reference to something that can be called, and lists the models on offer."""

import asyncio
import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from asgiref.sync import async_to_sync
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db.models import CharField, IntegerField

from meetingroom.accounts.models import User
from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.secrets import decrypt
from personas.models import LOCAL, LocalModel, ModelPrice, Provider
from personas.providers import catalog, local, presets, pricing
from personas.providers.errors import ProviderError
from personas.providers.families import reasons_unasked
from personas.providers.types import FREE, Endpoint, ModelInfo, Price

BUILT_IN = f"{LOCAL}:{local.BUILT_IN}"
_PROVIDER = Prepared(Provider.objects.filter(name=Argument("name", CharField)))
_PRICES = Prepared(ModelPrice.objects.filter(provider=Argument("provider", IntegerField)))


@dataclass(frozen=True)
class Model:
    """A resolved `provider:model` reference."""

    provider: str
    name: str
    endpoint: Endpoint | None  # a local model has none until it is loaded

    @property
    def concurrency(self) -> int:
        return self.endpoint.concurrency if self.endpoint else local.CONCURRENCY

    async def describe(self) -> tuple[ModelInfo, Price | None]:
        """Returns the model's capabilities and price, as far as they are known without loading a local model."""
        if self.endpoint is None:
            takes_tools, reasons = not local.is_small(self.name), reasons_unasked(self.name)
            return ModelInfo(self.name, price=FREE, takes_tools=takes_tools, reasons=reasons), FREE
        info = await catalog.describe(self.endpoint, self.name)
        return info, pricing.list_price(self.endpoint, info)

    async def reach(self, on_progress: Callable[[str, float | None], None]) -> tuple[Endpoint, ModelInfo]:
        """Returns the endpoint to call and the model's capabilities. Starts a local model's server if need be."""
        if self.endpoint:
            return self.endpoint, await catalog.describe(self.endpoint, self.name)
        endpoint = await local.start(self.name, on_progress)
        (served,) = await catalog.list_models(endpoint)
        return endpoint, replace(served, name=self.name, reasons=served.reasons or reasons_unasked(self.name))


def find_model(ref: str) -> Model:
    provider, _, name = ref.partition(":")
    if not name:
        names = ", ".join(_provider_names())
        raise Invalid(f"Write a model as provider:model, not {ref!r}. The providers are: {names}.")
    return Model(provider, name, None if provider == LOCAL else endpoint_named(provider))


def check_model(ref: str, *, user: User | None) -> str:
    """Refuses a model that cannot work or that `user` may not use; the operator, None, may use any.

    Returns the reference to store. It may ask the provider for its list, so call it outside any transaction.
    """
    model = find_model(ref)
    if model.endpoint:
        async_to_sync(catalog.check_model)(model.endpoint, model.name)
        return ref
    if user and ref not in _registered_local_models():
        if ref != BUILT_IN:
            choices = [BUILT_IN, *_registered_local_models()]
            raise Invalid(f"{unknown('local model', ref, choices)} An admin can register others.")
        if not user.is_admin and not local.is_ready(model.name):
            raise Invalid("The built-in model has not been downloaded yet. An admin must start its first session.")
    local.check(model.name)
    return f"{LOCAL}:{local.canonical(model.name)}"


def described(ref: str) -> tuple[ModelInfo, Price | None]:
    """Returns the capabilities and price of a model, for synchronous code."""
    return async_to_sync(find_model(ref).describe)()


def default_model() -> str:
    """The model of seats that name none. Empty when there are providers to choose from."""
    if settings.DEFAULT_MODEL:
        return str(settings.DEFAULT_MODEL)
    return "" if Provider.objects.exists() or presets.configured(os.environ) else BUILT_IN


def is_small(ref: str) -> bool:
    """Whether it is a local model too small for real questions."""
    provider, _, name = ref.partition(":")
    return provider == LOCAL and local.is_small(name)


def downloads(refs: Iterable[str]) -> list[str]:
    """Those of the models that would first have to be downloaded."""
    return [ref for ref in refs if ref.startswith(f"{LOCAL}:") and not local.is_ready(ref.partition(":")[2])]


def local_notice(ref: str) -> str:
    """Returns a local model's warnings: that it must be downloaded, or is very small. Empty for any other."""
    provider, _, name = ref.partition(":")
    if provider != LOCAL:
        return ""
    return " ".join(filter(None, [local.download_notice(name), local.BETTER_CHOICES if local.is_small(name) else ""]))


@dataclass(frozen=True)
class Listing:
    """What a provider answered when asked for its models."""

    provider: str
    models: tuple[str, ...] = ()
    problem: str = ""


def providers_in_use() -> list[str]:
    added = Provider.objects.values_list("name", flat=True)
    return list(dict.fromkeys([*added, *(preset.name for preset in presets.configured(os.environ))]))


def ask_for_models(providers: Iterable[str]) -> list[Listing]:
    endpoints, unusable = [], []
    for name in providers:
        try:
            endpoints.append(endpoint_named(name))
        except Invalid as error:
            unusable.append(Listing(name, problem=str(error)))

    async def ask(endpoint: Endpoint) -> Listing:
        try:
            listed = await catalog.list_models(endpoint)
        except ProviderError as error:
            return Listing(endpoint.name, problem=f"{endpoint.name} did not list its models: {error}")
        return Listing(endpoint.name, tuple(f"{endpoint.name}:{model.name}" for model in listed if model.for_chat))

    async def ask_all() -> list[Listing]:
        return await asyncio.gather(*map(ask, endpoints))

    return [*async_to_sync(ask_all)(), *unusable]


def offered_models() -> tuple[list[str], list[str]]:
    """Every model that the providers list, and why any of them gave no list."""
    listings = ask_for_models(providers_in_use())
    models = [model for listing in listings for model in listing.models]
    return [*models, *_registered_local_models()], [listing.problem for listing in listings if listing.problem]


def providers_with_unreadable_keys() -> Iterator[str]:
    for provider in Provider.objects.all():
        try:
            endpoint_of(provider)
        except Invalid:
            yield provider.name


def _registered_local_models() -> list[str]:
    by_operator = [settings.DEFAULT_MODEL] if settings.DEFAULT_MODEL.startswith(f"{LOCAL}:") else []
    return [*by_operator, *map(str, LocalModel.objects.all())]


def _provider_names() -> list[str]:
    return sorted({*Provider.objects.values_list("name", flat=True), *presets.NAMES, LOCAL})


def endpoint_named(name: str) -> Endpoint:
    added = _PROVIDER.instances(name=name)
    endpoint = endpoint_of(added[0]) if added else presets.preset(name, os.environ)
    if endpoint is None:
        raise Invalid(unknown("provider", name, _provider_names()))
    if endpoint.key_variable and not endpoint.api_key:
        raise Invalid(f"The provider {name!r} has no key. Set {endpoint.key_variable} where Meeting Room runs.")
    return endpoint


def endpoint_of(provider: Provider) -> Endpoint:
    """Builds a stored provider's `Endpoint`. Its key and headers come from their variables, or else are decrypted."""
    key = os.environ.get(provider.key_variable, "").strip()
    try:
        stored = decrypt(provider.encrypted_key) if provider.encrypted_key and not key else ""
        headers = json.loads(decrypt(provider.encrypted_headers)) if provider.encrypted_headers else {}
    except InvalidToken:
        raise Invalid(f"The key of {provider.name!r} was stored under another secret key. Enter it again.") from None
    for header, variable in provider.header_variables.items():
        headers[header] = os.environ.get(variable, "").strip() or headers.get(header, "")
        if not headers[header]:
            raise Invalid(f"The provider {provider.name!r} lacks its header {header}. Set {variable} where it runs.")
    prices = _PRICES.instances(provider=provider.pk) if provider.pk else []
    return Endpoint(
        name=provider.name,
        kind=provider.kind,
        base_url=provider.base_url.rstrip("/"),
        api_key=key or stored,
        key_variable=provider.key_variable,
        headers=headers,
        context=provider.context,
        max_output_tokens=provider.max_output_tokens,
        concurrency=provider.concurrency,
        first_token_seconds=provider.first_token_seconds,
        silence_seconds=provider.silence_seconds,
        thinking_seconds=provider.thinking_seconds,
        total_seconds=provider.total_seconds,
        check_models=provider.check_models,
        prices={
            price.model.removeprefix(f"{provider.name}:"): Price(price.input, price.output, price.cached_input)
            for price in prices
        },
    )
