"""Carries out a form once, though a double click or a reload sends it twice."""

import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from hashlib import sha512

from cryptography.fernet import Fernet
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.cache import add_never_cache_headers

# A page that answers a form can be reloaded long after. A redirect can be repeated only by a second click.
PAGE_SECONDS, REDIRECT_SECONDS = 24 * 60 * 60, 20
PATIENCE_SECONDS, POLL_SECONDS = 60, 0.1
LARGEST_PAGE = 500_000
_UNDER_WAY = (0, b"")


class RepeatMiddleware:
    """Gives a repeat the first one's answer. Each showing of a form has its own CSRF token, which tells it apart."""

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not _is_a_members_form(request):
            return self._respond(request)
        files = [(each.name, each.size) for _, some in request.FILES.lists() for each in some]
        sent = (request.session.session_key, request.get_full_path(), [*request.POST.lists()], files)
        digest = sha512(ascii(sent).encode()).digest()
        # The answer may hold a token or an invitation, so only the same request can read it.
        key, cipher = f"form {digest[:32].hex()}", Fernet(urlsafe_b64encode(digest[32:]))
        if not cache.add(key, _UNDER_WAY, PATIENCE_SECONDS) and (first := _wait_for(key)):
            status, content = first[0], cipher.decrypt(first[1])
            repeat = HttpResponse(content) if status == 200 else HttpResponseRedirect(content.decode())
            add_never_cache_headers(repeat)
            return repeat
        response = self._respond(request)
        if response.status_code == 302:
            cache.set(key, (302, cipher.encrypt(response["Location"].encode())), REDIRECT_SECONDS)
        elif response.status_code == 200 and _is_a_small_page(response):
            cache.set(key, (200, cipher.encrypt(response.content)), PAGE_SECONDS)
        else:
            cache.delete(key)
        return response


def _is_a_members_form(request: HttpRequest) -> bool:
    # A script's requests accept anything. Logging in sets cookies, and has its own limits.
    is_a_form = request.method == "POST" and request.headers.get("Accept", "").startswith("text/html")
    if not is_a_form or request.path.startswith(("/accounts/", "/api/")) or not request.user.is_authenticated:
        return False
    return bool(len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH)


def _wait_for(key: str) -> tuple[int, bytes] | None:
    found: tuple[int, bytes] | None
    while (found := cache.get(key)) == _UNDER_WAY:
        time.sleep(POLL_SECONDS)
    return found


def _is_a_small_page(response: HttpResponse) -> bool:
    return response.get("Content-Type", "").startswith("text/html") and len(response.content) <= LARGEST_PAGE
