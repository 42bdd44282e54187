"""Secrets that must be read back, such as provider keys, encrypted under the installation's secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def encrypt(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    """Raises `cryptography.fernet.InvalidToken` if the secret key has changed since."""
    return _fernet().decrypt(stored).decode()


def _fernet() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("stored secrets", "key", algorithm="sha256").digest()))
