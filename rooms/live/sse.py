"""Streams a session as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database
from meetingroom.lib.errors import OverQuota, Refusal, Unavailable
from meetingroom.lib.tasks import until_one_ends
from rooms.live.frames import Audience
from rooms.live.hub import hub
from rooms.live.watching import Receive, Scope, Send, Watch, answer_with_json, counted, open_watch, until_disconnected
from rooms.types import events

# Daphne buffers without bound for a client that stops reading, and this protocol has no acknowledgements.
# So a connection ends after this much, and a live client resumes from its cursor.
BYTES_PER_CONNECTION = 2 * 1024 * 1024
KEEP_ALIVE_SECONDS = 15
Texts = AsyncGenerator[str, None]
_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store"), (b"x-accel-buffering", b"no")]


async def event_stream(scope: Scope, receive: Receive, send: Send) -> None:
    await stream(scope, receive, send, open_watch, _event_texts)


async def stream(
    scope: Scope, receive: Receive, send: Send, opens: Callable[[Scope], Watch], tells: Callable[[Watch], Texts]
) -> None:
    """Serves one event stream. `opens` authorises the request, and `tells` yields the texts to send."""
    if scope["method"] != "GET":
        return await _answer(send, 405, "Use GET.")
    try:
        watch = await in_database(opens, scope)
    except Refusal as refusal:
        return await _answer(send, refusal.status, str(refusal))
    except DATABASE_DOWN:
        return await _answer(send, Unavailable.status, str(Unavailable()))
    if watch.past_the_end:
        return await _answer(send, 204)
    try:
        with counted(watch):
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            await _write(send, "retry: 1000\n\n")
            await until_one_ends(_forward(tells(watch), send), _keep_alive(send), until_disconnected(receive))
    except OverQuota as refusal:
        return await _answer(send, refusal.status, str(refusal))
    return await send({"type": "http.response.body"})


async def _event_texts(watch: Watch) -> Texts:
    async with aclosing(hub.follow(watch.session_id, watch.after, Audience.PROGRAM, watch.credential)) as frames:
        async for frame in frames:
            yield f"id: {frame.seq}\ndata: {frame.text}\n\n" if frame.seq else f"data: {frame.text}\n\n"
            if frame.type == events.name_of(events.SessionFinished):
                return


async def _forward(texts: Texts, send: Send) -> None:
    sent = 0
    async with aclosing(texts):
        async for text in texts:
            await _write(send, text)
            if (sent := sent + len(text)) > BYTES_PER_CONNECTION:
                return


async def _keep_alive(send: Send) -> None:
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await _write(send, ": keep-alive\n\n")


async def _write(send: Send, text: str) -> None:
    await send({"type": "http.response.body", "body": text.encode(), "more_body": True})


async def _answer(send: Send, status: int, detail: str = "") -> None:
    await answer_with_json(send, status, {"detail": detail} if detail else None)
