"""Authentication and role checks for views, the REST API and streams. A stream checks again while it is open."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache, wraps

from django.conf import settings
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.contrib.auth.decorators import login_required
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session as Login
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import require_scope, use_token, user_ids_by_token
from meetingroom.lib.errors import Forbidden, Unauthorized


class UserRequest(HttpRequest):
    """A request that has passed `login_required` or `BearerAuth`."""

    user: User


def user_of_token(request: HttpRequest, *, writes: bool) -> User:
    """Authenticates a request outside the REST API by its bearer token alone."""
    token = Credential.of(request).token
    if not (found := token and use_token(token)):
        raise Unauthorized
    require_scope(found, writes=writes)
    return found.user


def admin_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @wraps(view)
    def checked(request: UserRequest, *args: object, **kwargs: object) -> HttpResponse:
        require_admin(request.user)
        return view(request, *args, **kwargs)

    return checked


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise Forbidden("Only an admin can do this.")


def require_writer(user: User) -> None:
    if not user.can_write:
        raise Forbidden("Viewers can read, but not start, steer or change anything.")


@dataclass(frozen=True)
class Credential:
    """A bearer token, a login cookie or a user's id, kept so that a stream can check it again."""

    token: str = field(default="", repr=False)
    login: str = field(default="", repr=False)
    user_id: int = 0  # for whoever has proved otherwise that they act for this user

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
        """Returns the active user whom it identifies, if any.

        Raises `Forbidden` for a token that may not read rooms.
        """
        if not self.token:
            return User.objects.filter(pk__in=user_ids_of([self]).values()).first()
        if found := use_token(self.token):
            require_scope(found, writes=False)
        return found.user if found else None


ANYONE = Credential()


def user_ids_of(credentials: Collection[Credential]) -> dict[Credential, int]:
    """Maps each credential that is still valid to its user's id, in a few queries however many there are."""
    by_token = user_ids_by_token([each.token for each in credentials if each.token])
    by_login = _user_ids_by_login([each.login for each in credentials if each.login.isalnum()])
    active = User.objects.filter(is_active=True, pk__in={each.user_id for each in credentials if each.user_id})
    by_id = {pk: pk for pk in active.values_list("pk", flat=True)}
    found = (
        (each, by_token.get(each.token) or by_login.get(each.login) or by_id.get(each.user_id)) for each in credentials
    )
    return {each: user for each, user in found if user}


def _user_ids_by_login(keys: list[str]) -> dict[str, int]:
    """Maps each valid login to its user's id. As in Django's `get_user`, a new password ends the other logins."""
    if not keys:
        return {}
    rows = Login.objects.filter(pk__in=keys, expire_date__gt=timezone.now()).values_list("pk", "session_data")
    logins = {key: _read_login(stored) for key, stored in rows}
    users = User.objects.filter(is_active=True, pk__in={user for user, _ in logins.values()})
    good = {(user, _login_hash(password)) for user, password in users.values_list("pk", "password")}
    return {key: login[0] for key, login in logins.items() if login in good}


# Each of these two checks a signature, and would be asked the same for every open page every second or so.
@lru_cache(maxsize=4096)
def _read_login(stored: str) -> tuple[int, str]:
    data = SessionStore().decode(stored)
    return int(data.get(SESSION_KEY, 0)), data.get(HASH_SESSION_KEY, "")


@lru_cache(maxsize=4096)
def _login_hash(stored_password: str) -> str:
    return User(password=stored_password).get_session_auth_hash()
