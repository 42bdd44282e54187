"""Authenticates the REST API's requests by their tokens."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import require_scope, use_token


class BearerAuth(HttpBearer):
    def __init__(self, *, of_threads: bool = False) -> None:
        super().__init__()
        self.of_threads = of_threads

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if (found := use_token(token)) is None:
            return None
        require_scope(found, writes=request.method not in ("GET", "HEAD"), of_threads=self.of_threads)
        request.user = found.user
        return found.user
