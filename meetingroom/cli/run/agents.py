"""The agents of a session that `run` started."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from meetingroom.cli.run.host import Host
from meetingroom.lib.tasks import cancel_all
from rooms.launchers.clis import CLIS
from rooms.launchers.launcher import Launcher
from rooms.types.replies import SeatOut


@asynccontextmanager
async def agents_seated(
    host: Host, seats: Iterable[SeatOut], folder: Path | None, tell: Callable[[str], None]
) -> AsyncIterator[None]:
    """After a session's end they are left to go by themselves; after an interruption they are ended."""
    tokens = [(seat, seat.token) for seat in seats if seat.token]
    if not tokens:
        yield
        return
    async with host.mcp_url() as url:
        launches = []
        for seat, token in tokens:
            if seat.cli:
                launcher = Launcher(CLIS[seat.cli], url, token, folder, partial(host.report, token), tell)
                launches.append(asyncio.create_task(_keep_trying(launcher)))
            else:
                tell(f"{seat.name} waits for an MCP client, at {url} with the header Authorization: Bearer {token}")
        try:
            yield
            await asyncio.gather(*launches)
        finally:
            await cancel_all(launches)


async def _keep_trying(launcher: Launcher) -> None:
    """Once it has been given up on, the next try waits until someone resumes the session."""
    while not await launcher.keep_seated():
        pass
