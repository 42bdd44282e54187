"""Secrets that must be read back, such as provider keys, encrypted under the installation's secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.db import models
from django.utils.crypto import salted_hmac


class EncryptedField(models.TextField):  # type: ignore[type-arg]
    """Holds what `encrypt` gives. A restore finds these by their class, to put them under its own secret key."""


def encrypt(secret: str) -> str:
    return _fernet(None).encrypt(secret.encode()).decode()


def decrypt(stored: str, secret_key: str | None = None) -> str:
    """Decrypts a secret. Raises `cryptography.fernet.InvalidToken` if it was stored under another secret key."""
    return _fernet(secret_key).decrypt(stored).decode()


def is_encrypted(stored: str) -> bool:
    """Whether the text is a Fernet token, under any key. No hexadecimal or Base32 text begins as one does."""
    return stored.startswith("gAAAAA")


def fingerprint() -> str:
    """Returns a hash of the secret key, by which nodes can compare theirs."""
    return salted_hmac("fingerprint", "key", algorithm="sha256").hexdigest()


def _fernet(secret_key: str | None) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("stored secrets", "key", secret_key, algorithm="sha256").digest()))
