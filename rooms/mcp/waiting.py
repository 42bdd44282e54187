"""Long polling for the MCP tools."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from meetingroom.accounts.auth import Credential
from rooms.live.channel import REVOKED, Follower
from rooms.live.frames import Audience, Frame
from rooms.live.hub import hub
from rooms.mcp.results import Result
from rooms.models import Session


async def wait_for_news(
    session: Session,
    credential: Credential | None,
    look: Callable[[], Awaitable[tuple[Result, bool]]],
    wakes: Callable[[Frame], bool],
    seconds: float,
) -> Result:
    """Calls `look` after each event that `wakes` selects, until it has news or `seconds` have passed.

    Meanwhile it holds no thread or connection.
    """
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    deadline = loop.time() + seconds

    def on_event(event: Frame) -> None:
        if event is REVOKED or wakes(event):
            woken.set()

    with hub.joined(session.pk, session.last_seq, Follower(Audience.DRIVER, on_event, credential)):
        while True:
            woken.clear()
            result, is_news = await look()
            if is_news or loop.time() >= deadline:
                return result
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await woken.wait()
