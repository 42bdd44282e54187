"""Renders a session's pages once for all their readers in a process, and gives each what it does not have yet."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Generic, Protocol, TypeVar
from uuid import UUID

from channels.db import database_sync_to_async

from meetingroom.accounts.auth import Credential
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import RETRY_SECONDS
from rooms.live.channel import Follower
from rooms.live.frames import Audience, Frame, Frames
from rooms.live.hub import hub
from rooms.live.watching import Watch

Who = TypeVar("Who", bound=Hashable)

MESSAGES_AT_ONCE = 20  # so that one who is far behind does not hold up the others
SETTLE_SECONDS = 0.03  # a message and the start of the next turn are then one change


@dataclass(frozen=True, eq=False)
class Rendering:
    """A page's regions by name, and the messages that follow those that its reader has, by number."""

    regions: Mapping[str, str] = field(default_factory=dict)
    messages: Mapping[int, str] = field(default_factory=dict)
    end: str = ""  # "finished", or "gone" if the reader may no longer see it
    lasts: float | None = None  # seconds, if it can change without an event

    @property
    def is_partial(self) -> bool:
        return len(self.messages) == MESSAGES_AT_ONCE

    def since(self, last: "Rendering") -> Frame | None:
        regions = {name: html for name, html in self.regions.items() if html != last.regions.get(name)}
        end = "" if self.is_partial else self.end
        changes = {"type": "changes", "regions": regions, "messages": self.messages, "end": end}
        return Frame(changes) if regions or self.messages or end else None


NOTHING, GONE = Rendering(), Rendering(end="gone")


class Renderer(Protocol[Who]):
    def render(self, wanted: set[tuple[Who, int]]) -> Mapping[tuple[Who, int], Rendering]:
        """Renders for each reader and their last message's number. Those who see the same should get one object."""


@dataclass(eq=False)
class _Reader(Generic[Who]):
    who: Who
    shown: int
    last: Rendering = NOTHING
    version: int = -1
    waiting: "asyncio.Future[Frame | None] | None" = None  # one who has not taken the last frame gets no further one


class Changes(Generic[Who]):
    """One kind of page, for every session. The loss of `credential` has the page rendered again."""

    def __init__(self, renderer: Callable[[UUID], Renderer[Who]], credential: Credential | None = None) -> None:
        self._renderer, self._credential = renderer, credential
        self._pages: dict[UUID, _Page[Who]] = {}

    async def follow(self, watch: Watch, who: Who) -> Frames:
        """Yields all regions and the messages after `watch.shown`, and then whatever changes, until the end."""
        id_, reader = watch.session_id, _Reader(who, watch.shown)
        if id_ not in self._pages:
            self._pages[id_] = _Page(watch, self._renderer(id_), self._credential)
        page = self._pages[id_]
        page.readers.add(reader)
        try:
            while reader.last.is_partial or not reader.last.end:
                if frame := await page.next_for(reader):
                    yield frame
        finally:
            page.readers.remove(reader)
            if not page.readers:
                self._pages.pop(id_).task.cancel()


class _Page(Generic[Who]):
    def __init__(self, watch: Watch, renderer: Renderer[Who], credential: Credential | None) -> None:
        self.readers: set[_Reader[Who]] = set()
        self._render = database_sync_to_async(renderer.render, thread_sensitive=False)
        self._version, self._wanted = 0, asyncio.Event()
        # It outlives the request that happened to start it, so it must not inherit that one's context.
        self.task = asyncio.create_task(self._run(watch, credential), context=contextvars.Context())

    def next_for(self, reader: _Reader[Who]) -> "asyncio.Future[Frame | None]":
        reader.waiting = asyncio.get_running_loop().create_future()
        if self._is_due(reader):
            self._wanted.set()
        return reader.waiting

    def _is_due(self, reader: _Reader[Who]) -> bool:
        is_behind = reader.version < self._version or reader.last.is_partial
        return is_behind and reader.waiting is not None and not reader.waiting.done()

    def _outdate(self, _event: Frame | None = None) -> None:
        self._version += 1
        self._wanted.set()

    async def _run(self, watch: Watch, credential: Credential | None) -> None:
        lasts = None
        with hub.joined(watch.session_id, watch.last_seq, Follower(Audience.DRIVER, self._outdate, credential)):
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(lasts):
                        await self._wanted.wait()
                if not self._wanted.is_set():
                    self._outdate()
                await asyncio.sleep(SETTLE_SECONDS)
                self._wanted.clear()
                if due := list(filter(self._is_due, self.readers)):
                    lasts = await self._serve(due)

    async def _serve(self, readers: list[_Reader[Who]]) -> float | None:
        """Gives each reader their changes. Returns the seconds after which to do so again, even without an event."""
        version, since = self._version, cache(Rendering.since)
        try:
            renderings = await self._render({(each.who, each.shown) for each in readers})
        except DATABASE_DOWN:
            return RETRY_SECONDS
        except Exception as error:
            for reader in readers:
                if reader.waiting and not reader.waiting.done():
                    reader.waiting.set_exception(error)
            return None
        for reader in readers:
            if reader.waiting and not reader.waiting.done():
                rendering = renderings[reader.who, reader.shown]
                reader.waiting.set_result(since(rendering, reader.last))
                reader.last, reader.version = rendering, version
                reader.shown = max(rendering.messages, default=reader.shown)
        return next((each.lasts for each in renderings.values() if each.lasts), None)
