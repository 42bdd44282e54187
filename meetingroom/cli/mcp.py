import asyncio
from pathlib import Path
from typing import Annotated

import typer

from meetingroom.cli.agent import Url
from meetingroom.config import server_at
from meetingroom.lib.errors import Invalid


def mcp(
    url: Url = "",
    folder: Annotated[Path | None, typer.Option(hidden=True, help="Serve this folder instead, as --read does.")] = None,
) -> None:
    """Bridge standard input and output to the server's MCP endpoint, with MEETINGROOM_TOKEN."""
    if folder:
        from rooms.launchers.folder import serve_folder

        return serve_folder(folder)
    from rooms.launchers.bridge import bridge

    config = server_at(url)
    if not (config.token and config.token.isascii() and config.token.isprintable()):
        raise Invalid("Set it to a seat token or an API token.", "MEETINGROOM_TOKEN")
    return asyncio.run(bridge(f"{config.server_url}/mcp", config.token))
