"""Authorises and counts watchers, for the WebSocket and the event stream.

Both are raw ASGI, since a Django view would hold a thread for each watcher.
"""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest

from meetingroom.accounts.auth import Credential
from meetingroom.lib.errors import Invalid, NotFound, OverQuota, Unauthorized
from rooms.access import session_to_read
from rooms.types import events

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]

_streams = Counter[int | None]()  # by member, in this process


@dataclass(frozen=True)
class Watch:
    """An authorised request to follow a session from a cursor."""

    session_id: UUID
    after: int
    credential: Credential
    past_the_end: bool = False
    member: int | None = None
    from_page: bool = False
    shown: int = 0  # the last message on that page
    last_seq: int = 0  # of the session, when the watch began


def request_of(scope: Scope) -> ASGIRequest:
    request = ASGIRequest({"method": "GET", **scope}, BytesIO())
    try:
        request.get_host()
    except DisallowedHost:
        raise NotFound from None
    return request


def open_watch(scope: Scope) -> Watch:
    request = request_of(scope)
    credential = Credential.of(request)
    user = credential.user()
    if user is None:
        raise Unauthorized
    session = session_to_read(user, scope["url_route"]["kwargs"]["session_id"])
    # A browser reconnects to the same address, so the header is the later of the two.
    after = whole_number(request.headers.get("Last-Event-ID") or request.GET.get("after"), "after", "an event's seq")
    past_the_end = session.events.filter(type=events.name_of(events.SessionFinished), seq__lte=after).exists()
    shown = whole_number(request.GET.get("shown"), "shown", "a message's number")
    return Watch(session.pk, after, credential, past_the_end, user.pk, "page" in request.GET, shown, session.last_seq)


def whole_number(text: str | None, field: str, meaning: str) -> int:
    if text and (not text.isdecimal() or len(text) > 18):
        raise Invalid(f"Should be {meaning}: a whole number.", field)
    return int(text or 0)


@contextmanager
def counted(watch: Watch) -> Iterator[None]:
    """Counts the watch among its member's open streams during the block. Raises `OverQuota` if there are too many."""
    if watch.member and _streams[watch.member] >= settings.MAX_STREAMS_PER_MEMBER:
        raise OverQuota(f"The limit is {settings.MAX_STREAMS_PER_MEMBER} open streams for each member. Close some.")
    _streams[watch.member] += 1
    try:
        yield
    finally:
        _streams[watch.member] -= 1


def open_streams() -> int:
    return sum(list(_streams.values()))  # a copy, since it is called from other threads


async def until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def answer_with_json(send: Send, status: int, body: object) -> None:
    headers = [(b"content-type", b"application/json"), *[(b"www-authenticate", b"Bearer")] * (status == 401)]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(body).encode() if body else b""})
