"""Who is asking: in a view, in the REST API, and on a stream, which asks again for as long as it is open."""

from dataclasses import dataclass, field

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from ninja.security import HttpBearer

from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import user_for_token


class UserRequest(HttpRequest):
    """A request that has passed `login_required` or `BearerAuth`."""

    user: User


class BearerAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := user_for_token(token):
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
        if self.token:
            return user_for_token(self.token)
        request = HttpRequest()
        request.session = SessionStore(self.login)
        user = get_user(request)
        return user if isinstance(user, User) else None
