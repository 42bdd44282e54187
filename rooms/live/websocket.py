"""Streams a session over a WebSocket.

Daphne's `send` never blocks, so pings and pongs are what keeps a slow client from filling memory.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import aclosing, suppress

from autobahn.exception import Disconnected
from pydantic import BaseModel, ValidationError

from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database
from meetingroom.lib.errors import OverQuota, Refusal
from meetingroom.lib.tasks import until_one_ends
from rooms.live.frames import Audience, Frames
from rooms.live.hub import hub
from rooms.live.inbox import FellBehind
from rooms.live.watching import Receive, Scope, Send, Watch, counted, open_watch

WINDOW_BYTES = 1024 * 1024  # sent but not acknowledged
PING_BYTES = WINDOW_BYTES // 4
PING_SECONDS = 15
PATIENCE_SECONDS = 10
ACCESS_LOST, FELL_BEHIND, TOO_MANY = 4404, 4408, 4429


class _Pong(BaseModel):
    n: int


async def watch_socket(scope: Scope, receive: Receive, send: Send, changes: Callable[[Scope, Watch], Frames]) -> None:
    """Serves one socket. A page also gets its `changes`."""
    await receive()  # websocket.connect
    try:
        watch = await in_database(open_watch, scope)
    except (Refusal, *DATABASE_DOWN):
        await refuse_socket(scope, receive, send)
        return
    await send({"type": "websocket.accept"})
    connection = _Connection(receive, send)
    with suppress(Disconnected):  # Daphne lets a send fail between the client's goodbye and the end of its connection
        try:
            with counted(watch):
                audience = Audience.PAGE if watch.from_page else Audience.PROGRAM
                sources = [hub.follow(watch.session_id, watch.after, audience, watch.credential, WINDOW_BYTES)]
                sources += [changes(scope, watch)] if watch.from_page else []
                jobs = connection.read_pongs(), connection.ping_now_and_then()
                await until_one_ends(*map(connection.forward, sources), *jobs)
        except OverQuota:
            await send({"type": "websocket.close", "code": TOO_MANY})


async def refuse_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


class _Connection:
    """One WebSocket with flow control.

    A ping's `n` is the count of bytes sent so far, so its pong acknowledges them.
    """

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self._sent = self._pinged = self._acknowledged = 0
        self._pong = asyncio.Event()

    async def forward(self, frames: Frames) -> None:
        code = ACCESS_LOST
        try:
            async with aclosing(frames):
                async for frame in frames:
                    await self._write(frame.text)
                    if self._sent - self._pinged >= PING_BYTES:
                        await self._ping()
                    if self._sent - self._acknowledged > WINDOW_BYTES:
                        await self._wait_for_room()
        except (TimeoutError, FellBehind):
            code = FELL_BEHIND
        await self._send({"type": "websocket.close", "code": code})

    async def read_pongs(self) -> None:
        while (message := await self._receive())["type"] == "websocket.receive":
            with suppress(ValidationError):
                n = _Pong.model_validate_json(message.get("text") or "").n
                self._acknowledged = max(self._acknowledged, min(n, self._pinged))
                self._pong.set()

    async def ping_now_and_then(self) -> None:
        while True:
            await asyncio.sleep(PING_SECONDS)
            await self._ping()

    async def _wait_for_room(self) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while self._sent - self._acknowledged > WINDOW_BYTES:
                self._pong.clear()
                await self._pong.wait()

    async def _ping(self) -> None:
        self._pinged = self._sent
        await self._write(json.dumps({"type": "ping", "n": self._pinged}))

    async def _write(self, text: str) -> None:
        self._sent += len(text)
        await self._send({"type": "websocket.send", "text": text})
