"""Adds, tests and removes providers, with an audit entry for each change."""

import os
from collections.abc import Mapping, Sequence

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from django.db import transaction

from meetingroom.accounts.audit import Topic, add_to_history, audit
from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.secrets import encrypt
from personas import headers
from personas.directory import endpoint_of
from personas.models import Provider
from personas.providers import presets
from personas.providers.errors import ProviderError
from personas.providers.trial import try_provider
from personas.providers.types import Endpoint
from personas.providers.wire import PROTOCOLS


@transaction.atomic
def add_provider(
    *,
    name: str,
    base_url: str,
    kind: str,
    key_variable: str,
    header_pairs: Sequence[str],
    replace: bool,
    **limits: int | None,
) -> Provider:
    """Adds or replaces a provider whose key and headers come from environment variables.

    It stores each variable's name, and its value now for a server that is started without it.
    """
    lock_until_commit("providers")
    provider = Provider.objects.filter(name=name).first() or Provider(name=name)
    if provider.pk and not replace:
        raise Invalid(f"There is a provider named {name!r} already. Use --replace to change it.")
    if kind not in PROTOCOLS:
        raise Invalid(unknown("kind", kind, PROTOCOLS), "--kind")
    # The value is not repeated, since it is most likely the key itself.
    if key_variable and not headers.is_a_variable(key_variable):
        raise Invalid("Give the name of a variable that holds the key, not the key.", "--api-key-env")
    key = os.environ.get(key_variable, "").strip()
    provider.base_url, provider.kind, provider.key_variable = base_url, kind, key_variable
    provider.encrypted_key = key and encrypt(key)
    vars(provider).update(limits)
    try:
        provider.header_variables = variables = headers.header_variables(header_pairs)
    except Invalid as error:
        raise Invalid(error.problem, "--header") from None
    provider.encrypted_headers = headers.stored({name: os.environ[each].strip() for name, each in variables.items()})
    try:
        provider.full_clean()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        option = f"--{field.replace('_', '-')}"
        raise Invalid(problems[0], {"name": "NAME", "key_variable": "--api-key-env"}.get(field, option)) from None
    _save(provider, by=None)
    return provider


def add_tested_provider(
    *, name: str, kind: str, base_url: str, key: str, further: Mapping[str, str], model: str, by: User
) -> str:
    """Stores a provider, or changes its key, only if a real call works. Returns the model that answered."""
    preset = presets.preset(name, {})
    limits = {"concurrency": preset.concurrency, "first_token_seconds": preset.first_token_seconds} if preset else {}
    provider = Provider.objects.filter(name=name).first() or Provider(name=name, **limits)
    if provider.pk and provider.base_url.rstrip("/") != base_url.rstrip("/"):
        raise Invalid(f"There is a provider named {name} already, at {provider.base_url}. Give this one another name.")
    provider.kind, provider.base_url, provider.key_variable = kind, base_url, ""
    provider.encrypted_key = key and encrypt(key)
    if further:
        provider.encrypted_headers, provider.header_variables = headers.stored(further), {}
    try:
        provider.full_clean()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise Invalid(problems[0], field) from None
    answered = call_for_a_test(endpoint_of(provider), model)
    _save(provider, by=by)
    return answered


def call_for_a_test(endpoint: Endpoint, model: str = "") -> str:
    """Makes a short test call, and returns the model that answered. Raises `Invalid` if it fails."""
    try:
        return async_to_sync(try_provider)(endpoint, model)
    except ProviderError as error:
        raise Invalid(str(error).replace(", or skip this seat", "")) from None


@transaction.atomic
def _save(provider: Provider, *, by: User | None) -> None:
    key = "with a key" if provider.encrypted_key or provider.key_variable else "without a key"
    text = f"{'Replaced' if provider.pk else 'Added'} the provider {provider}, at {provider.base_url}, {key}."
    provider.save()
    audit(by, Topic.PROVIDERS, text)
    add_to_history(by, provider, text)


@transaction.atomic
def remove_provider(name: str) -> None:
    if not Provider.objects.filter(name=name).delete()[0]:
        raise Invalid(unknown("provider", name, Provider.objects.values_list("name", flat=True)))
    audit(None, Topic.PROVIDERS, f"Removed the provider {name}.")
