"""A small MCP server. It speaks over stdio, or over HTTP if it is given a port."""

import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("stock")


@server.tool()
def count(item: str, desk: int | None = None, unit: Literal["box", "piece"] = "piece") -> str:
    """Counts an item."""
    return f"42 {item} at desk {desk}"


@server.tool(name="show.environment")
def environment() -> str:
    return json.dumps(dict(os.environ))


@server.tool()
def refuse(context: Context) -> str:
    raise ToolError(f"No good: {context.request_context.request.headers['authorization']}")


@server.tool()
async def hang(pid_file: str) -> str:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path(pid_file).write_text(str(os.getpid()))  # noqa: ASYNC240
    time.sleep(120)  # noqa: ASYNC251 - so that it does not see its input close
    return "Late."


@server.tool()
def delete_all() -> str:
    return "Deleted."


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
