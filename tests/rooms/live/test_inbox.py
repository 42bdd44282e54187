import asyncio

import pytest

from rooms.live.frames import Frame
from rooms.live.inbox import FellBehind, Inbox

FRAME = Frame({"type": "x" * 89})  # 100 bytes


def test_only_what_waits_counts_and_nothing_is_given_after_a_loss():
    async def read():
        inbox = Inbox(250)
        for _ in range(5):
            inbox.put(FRAME)
            assert await inbox.get() is FRAME
        for _ in range(4):
            inbox.put(FRAME)
        with pytest.raises(FellBehind):
            await inbox.get()

    asyncio.run(read())
