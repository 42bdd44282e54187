"""Who is asking: in a view, in the REST API, and on a stream, which asks again for as long as it is open."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.conf import settings
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.models import Session as Login
from django.http import HttpRequest
from django.utils import timezone
from ninja.security import HttpBearer

from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import users_by_token


class UserRequest(HttpRequest):
    """A request that has passed `login_required` or `BearerAuth`."""

    user: User


class BearerAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := users_by_token([token]).get(token):
            request.user = user
        return user


@dataclass(frozen=True)
class Credential:
    token: str = field(default="", repr=False)
    login: str = field(default="", repr=False)

    @classmethod
    def of(cls, request: HttpRequest) -> "Credential":
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return cls(token=token.strip())
        # A browser sends our cookie with a socket that any other site opens.
        origin = request.headers.get("Origin")
        if origin and origin != settings.PUBLIC_URL and origin.partition("://")[2] != request.headers.get("Host"):
            return cls()
        return cls(login=request.COOKIES.get(settings.SESSION_COOKIE_NAME, ""))

    def user(self) -> User | None:
        return users_of([self]).get(self)


def users_of(credentials: Collection[Credential]) -> dict[Credential, User]:
    """Those that are still good, in a few queries however many there are."""
    by_token = users_by_token([each.token for each in credentials if each.token])
    by_login = _users_by_login([each.login for each in credentials if each.login.isalnum()])
    return {each: user for each in credentials if (user := by_token.get(each.token) or by_login.get(each.login))}


def _users_by_login(keys: list[str]) -> dict[str, User]:
    """By the rules of Django's `get_user`: a new password ends a user's other logins."""
    rows = Login.objects.filter(pk__in=keys, expire_date__gt=timezone.now()) if keys else ()
    logins = {row.pk: data for row in rows if SESSION_KEY in (data := row.get_decoded())}
    users = User.objects.filter(is_active=True).in_bulk({data[SESSION_KEY] for data in logins.values()})
    return {
        key: user
        for key, data in logins.items()
        if (user := users.get(int(data[SESSION_KEY]))) and data.get(HASH_SESSION_KEY) == user.get_session_auth_hash()
    }
