"""API tokens. Only a hash is stored; they are random enough that it needs no salt or stretching."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.db import transaction
from django.db.models import CharField
from django.utils import timezone

from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import ApiToken, Scope, User
from meetingroom.lib.db.outages import ignore_disk_full
from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.errors import Forbidden, OverQuota

MOST_TOKENS = 100
USE_NOTED_EVERY = timedelta(minutes=1)  # so that reading does not mean writing
_BY_DIGEST = Prepared(ApiToken.objects.filter(digest=Argument("digest", CharField)).select_related("user"))


@transaction.atomic
def create_token(
    user: User, *, name: str = "", scope: str = Scope.FULL, days: int | None = None, by: User | None = None
) -> str:
    token, expires_at = f"mr_{secrets.token_urlsafe(32)}", timezone.now() + timedelta(days) if days else None
    if user.api_tokens.count() >= MOST_TOKENS:
        raise OverQuota(f"{user} has {MOST_TOKENS} tokens, which is the limit. Revoke some.")
    row = user.api_tokens.create(name=name, scope=scope, hint=token[:8], digest=digest_of(token), expires_at=expires_at)
    audit(by, Topic.KEYS, f"Made the API token {row} of {user}, with the scope {scope}.")
    return token


@transaction.atomic
def revoke_token(token: ApiToken, *, by: User | None) -> None:
    audit(by, Topic.KEYS, f"Revoked the API token {token} of {token.user}.")
    token.delete()


@transaction.atomic
def revoke_after_a_reset(user: User, *, by: User | None) -> str:
    """Revokes all the user's API tokens, which whoever had the old password could have made.

    Returns a notice that names them, or "" if none still worked.
    """
    names = _working_tokens(user)
    for token in user.api_tokens.select_related("user"):
        revoke_token(token, by=by)
    return names and f"The reset revoked the API tokens of {user}: {names}. Make new ones under Settings, API tokens."


def password_change_warning(user: User) -> str:
    """Returns a warning that names the API tokens that still work after a change of password, or ""."""
    names = _working_tokens(user)
    return names and f"These API tokens still work: {names}. Revoke any that you doubt under Settings, API tokens."


def _working_tokens(user: User) -> str:
    tokens = user.api_tokens.exclude(expires_at__lte=timezone.now()).order_by("pk")
    return ", ".join(f"{token.name} ({token})" if token.name else str(token) for token in tokens)


def use_token(token: str) -> ApiToken | None:
    """Returns the token's row and records the use. None if it is unknown or expired, or its user is inactive."""
    row, now = next(iter(_BY_DIGEST.instances(digest=digest_of(token))), None), timezone.now()
    if row is None or row.has_expired or not row.user.is_active:
        return None
    if row.last_used_at is None or row.last_used_at < now - USE_NOTED_EVERY:
        with ignore_disk_full():
            ApiToken.objects.filter(pk=row.pk).update(last_used_at=now)
    return row


def require_scope(token: ApiToken, *, writes: bool, of_threads: bool = False) -> None:
    if token.scope == Scope.THREADS and not of_threads:
        raise Forbidden("This token is for web threads only. Make a full one under Settings, API tokens.")
    if token.scope == Scope.READ and writes:
        raise Forbidden("This token is read-only. Make a full one under Settings, API tokens.")


def user_ids_by_token(tokens: list[str]) -> dict[str, int]:
    if not tokens:
        return {}
    by_digest = {digest_of(token): token for token in tokens}
    known = ApiToken.objects.filter(digest__in=by_digest, user__is_active=True).exclude(expires_at__lte=timezone.now())
    return {by_digest[digest]: user for digest, user in known.values_list("digest", "user")}


def digest_of(token: str) -> str:
    return sha256(token.encode()).hexdigest()
