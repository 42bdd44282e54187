import os
import re

from django.core.exceptions import ValidationError
from django.db import transaction

from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.locks import lock_until_commit
from meetingroom.lib.secrets import encrypt
from personas.models import Provider


@transaction.atomic
def add_provider(
    *, name: str, base_url: str, kind: str, key_variable: str, context: int | None, concurrency: int, replace: bool
) -> Provider:
    """Stores the variable's name, and its value now for a server that is started without it."""
    lock_until_commit("providers")
    provider = Provider.objects.filter(name=name).first() or Provider(name=name)
    if provider.pk and not replace:
        raise Invalid(f"There is a provider named {name!r} already. Use --replace to change it.")
    # The value is not repeated, since it is most likely the key itself.
    if key_variable and not re.fullmatch(r"[A-Za-z_]\w*", key_variable):
        raise Invalid("Give the name of a variable that holds the key, not the key.", "--api-key-env")
    key = os.environ.get(key_variable, "").strip()
    provider.base_url, provider.kind, provider.key_variable = base_url, kind, key_variable
    provider.context, provider.concurrency, provider.encrypted_key = context, concurrency, key and encrypt(key)
    try:
        provider.full_clean()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        option = f"--{field.replace('_', '-')}"
        raise Invalid(problems[0], {"name": "NAME", "key_variable": "--api-key-env"}.get(field, option)) from None
    provider.save()
    return provider


def remove_provider(name: str) -> None:
    if not Provider.objects.filter(name=name).delete()[0]:
        raise Invalid(unknown("provider", name, Provider.objects.values_list("name", flat=True)))
