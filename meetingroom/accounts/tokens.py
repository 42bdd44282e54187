"""API tokens. Only a hash is stored; they are random enough that it needs no salt or stretching."""

import secrets
from hashlib import sha256

from meetingroom.accounts.models import ApiToken, User


def create_token(user: User) -> str:
    token = f"mr_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, hint=token[:8], digest=digest_of(token))
    return token


def user_for_token(token: str) -> User | None:
    return User.objects.filter(api_tokens__digest=digest_of(token), is_active=True).first()


def user_ids_by_token(tokens: list[str]) -> dict[str, int]:
    if not tokens:
        return {}
    by_digest = {digest_of(token): token for token in tokens}
    known = ApiToken.objects.filter(digest__in=by_digest, user__is_active=True)
    return {by_digest[digest]: user for digest, user in known.values_list("digest", "user")}


def digest_of(token: str) -> str:
    return sha256(token.encode()).hexdigest()
