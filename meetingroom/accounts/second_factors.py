"""The secrets inside django-allauth's authenticators: a TOTP key, or the seed of the recovery codes."""

from collections.abc import Callable
from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import InvalidToken

from meetingroom.lib.secrets import decrypt

REMEDY = "Set the MEETINGROOM_SECRET_KEY that they need, or run `meetingroom user reset NAME --two-factor` for each."


def with_secrets_changed(data: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Returns an authenticator's data with `change` applied to each of its secrets."""
    changed: dict[str, Any] = {name: change(data[name]) for name in ("secret", "seed") if name in data}
    if codes := data.get("migrated_codes"):
        changed["migrated_codes"] = list(map(change, codes))
    return data | changed


def users_locked_out() -> list[str]:
    """Returns the names of the active users whose second factor this secret key cannot decrypt."""
    names = set()
    for name, data in Authenticator.objects.filter(user__is_active=True).values_list("user__username", "data"):
        try:
            with_secrets_changed(data, decrypt)
        except InvalidToken:
            names.add(name)
    return sorted(names)
