from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cryptography.fernet import InvalidToken
from django.db import migrations

from meetingroom.accounts.second_factors import with_secrets_changed
from meetingroom.config import read_config
from meetingroom.lib.errors import Invalid
from meetingroom.lib.secrets import decrypt, encrypt, fingerprint, is_encrypted


def encrypt_all(apps: Any, _editor: Any) -> None:
    # A command that lacks the server's variable makes up a key, under which everyone would be locked out.
    of_another_key = apps.get_model("accounts", "Installation").objects.exclude(secret_fingerprint=fingerprint())
    if (
        apps.get_model("mfa", "Authenticator").objects.exists()
        and of_another_key.exists()
        and not read_config().secret_key
    ):
        problem = "This upgrade encrypts the second factors, and the server last ran with another secret key than this command has. Set the one that it will run with."
        raise Invalid(problem, "MEETINGROOM_SECRET_KEY")
    _change_all(apps, lambda stored: stored if is_encrypted(stored) else encrypt(stored))


def decrypt_all(apps: Any, _editor: Any) -> None:
    def in_clear(stored: str) -> str:
        with suppress(InvalidToken):
            return decrypt(stored)
        return stored

    _change_all(apps, in_clear)


def _change_all(apps: Any, change: Callable[[str], str]) -> None:
    for row in apps.get_model("mfa", "Authenticator").objects.all():
        row.data = with_secrets_changed(row.data, change)
        row.save(update_fields=["data"])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_cache"), ("mfa", "0003_authenticator_type_uniq")]
    operations = [migrations.RunPython(encrypt_all, decrypt_all)]
