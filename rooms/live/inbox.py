"""A queue of frames for one watcher, with a limit in bytes."""

import asyncio
from collections import deque

from rooms.live.frames import Frame


class FellBehind(Exception):
    """More frames waited for a watcher than its inbox holds."""


class Inbox:
    def __init__(self, most_bytes: float) -> None:
        self._frames: deque[Frame] = deque()
        self._room = most_bytes
        self._arrived = asyncio.Event()

    def put(self, frame: Frame) -> None:
        self._room -= len(frame.text)
        if self._room >= 0:
            self._frames.append(frame)
        else:
            self._frames.clear()
        self._arrived.set()

    async def get(self) -> Frame:
        while not self._frames:
            if self._room < 0:
                raise FellBehind
            self._arrived.clear()
            await self._arrived.wait()
        frame = self._frames.popleft()
        self._room += len(frame.text)
        return frame
