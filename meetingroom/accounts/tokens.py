"""API tokens. Only a hash is stored; they are random enough that it needs no salt or stretching."""

import secrets
from hashlib import sha256

from meetingroom.accounts.models import ApiToken, User


def create_token(user: User) -> str:
    token = f"mr_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, hint=token[:8], digest=_digest(token))
    return token


def user_for_token(token: str) -> User | None:
    return User.objects.filter(api_tokens__digest=_digest(token), is_active=True).first()


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()
