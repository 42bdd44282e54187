"""Keeps what each server says of its tools, so that a turn need not wait for it."""

import asyncio
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING

from rooms.tools.outside.client import list_tools
from rooms.tools.outside.config import Server

if TYPE_CHECKING:
    from mcp import types

FIRST_WAIT_SECONDS, KEPT_SECONDS, RETRY_SECONDS = 10, 300, 20


class _Listing:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._waits_until = time.monotonic() + FIRST_WAIT_SECONDS
        self._tools: dict[str, types.Tool] | None = None
        self._first = self._ask()

    def _ask(self) -> "Future[dict[str, types.Tool]]":
        self._asked_at, self._asking = time.monotonic(), list_tools(self.server)
        return self._asking

    async def tools(self) -> "dict[str, types.Tool] | None":
        # It polls, since callers on several loops share one future, and none may cancel it.
        while not self._first.done() and time.monotonic() < self._waits_until:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        if (asked := self._asking).done():
            if not asked.exception():
                self._tools = asked.result()
            if time.monotonic() - self._asked_at > (RETRY_SECONDS if asked.exception() else KEPT_SECONDS):
                self._ask()
        return self._tools


_listings: dict[str, _Listing] = {}


async def listed_tools(server: Server) -> "dict[str, types.Tool] | None":
    """Returns a server's tools as it last listed them, or None if it never has. Only the first is waited for."""
    if server.name not in _listings or _listings[server.name].server != server:
        _listings[server.name] = _Listing(server)
    return await _listings[server.name].tools()
