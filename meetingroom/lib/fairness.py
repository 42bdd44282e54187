"""A semaphore that shares its slots fairly between parties."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager


class FairSemaphore:
    """A semaphore whose free slot goes to the party that holds the fewest; among equals, to each in turn."""

    def __init__(self, slots: int) -> None:
        self._slots, self._held = slots, Counter[Hashable]()
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}  # whoever was served last comes last

    def locked(self) -> bool:
        return self._held.total() >= self._slots

    @asynccontextmanager
    async def held_for(self, party: Hashable) -> AsyncIterator[None]:
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(party, deque()).append(granted)
        self._hand_out()
        try:
            await granted
            yield
        finally:
            if granted.done() and not granted.cancelled():
                self._held -= Counter([party])
                if party in self._waiting:
                    self._waiting[party] = self._waiting.pop(party)
                self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting and not self.locked():
            party = min(self._waiting, key=self._held.__getitem__)
            line = self._waiting.pop(party)
            if not (granted := line.popleft()).cancelled():
                self._held[party] += 1
                granted.set_result(None)
            if line:
                self._waiting[party] = line
