"""Starts the CLI agents of a session that `run` started, on this computer."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from meetingroom.lib.tasks import cancel_all
from meetingroom.sdk.host import Host
from rooms.launchers.clis import CLIS
from rooms.launchers.launcher import Launcher
from rooms.types.replies import SeatOut


@asynccontextmanager
async def agents_seated(
    host: Host, seats: Iterable[SeatOut], folder: Path | None, tell: Callable[[str], None]
) -> AsyncIterator[None]:
    """Keeps the agents in their seats. At the session's end they leave by themselves; an interruption ends them."""
    tokens = [(seat, seat.token) for seat in seats if seat.token]
    if not tokens:
        yield
        return
    async with host.mcp_url() as url:
        launches = []
        for seat, token in tokens:
            if seat.cli:
                launcher = Launcher(CLIS[seat.cli], url, token, folder, partial(host.report, token, tell), tell)
                launches.append(asyncio.create_task(_keep_trying(launcher)))
            else:
                tell(f"{seat.name} waits for an MCP client, at {url} with the header Authorization: Bearer {token}")
        try:
            yield
            await asyncio.gather(*launches)
        finally:
            await cancel_all(launches)


async def _keep_trying(launcher: Launcher) -> None:
    """Launches it again after it was given up on, once someone has resumed the session."""
    while not await launcher.keep_seated():
        pass
