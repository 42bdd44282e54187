"""`/healthz`. It is apart from Django's views, whose checks of host and HTTPS a load balancer would not pass."""

import asyncio
import json
from collections.abc import Awaitable

from django.conf import settings
from django.db import Error

from meetingroom.lib.db import outages
from meetingroom.lib.db.threads import in_database
from meetingroom.lib.errors import Invalid
from meetingroom.lib.pubsub import check_redis
from rooms.live.watching import Receive, Scope, Send
from rooms.models import Session

PATIENCE_SECONDS = 6


async def healthz(_scope: Scope, _receive: Receive, send: Send) -> None:
    parts = {"database": await _state(in_database(_read))}
    if cause := outages.disk.cause:
        parts |= {"disk": "full", "cause": f"{cause}."}
    if settings.REDIS_URL:
        parts["redis"] = await _state(asyncio.to_thread(check_redis))
    # Without Redis a node lacks only drafts, and without room it still reads, so it should stay in service.
    status = "down" if parts["database"] == "down" else "ok" if set(parts.values()) == {"ok"} else "degraded"
    headers = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
    await send({"type": "http.response.start", "status": 503 if status == "down" else 200, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"status": status, **parts}).encode()})


def _read() -> None:
    if not settings.MIRROR_ONLY:  # which writes nothing
        outages.disk.look()
    Session.objects.exists()


async def _state(check: Awaitable[object]) -> str:
    try:
        await asyncio.wait_for(check, PATIENCE_SECONDS)
    except (Error, Invalid, TimeoutError):
        return "down"
    return "ok"
