"""Talks to an outside MCP server. Each request has a connection of its own, so no room sees another's state.

It all runs on one loop in a thread of its own: the SDK is slow to import, and a listing outlives the turn that asked.
"""

import asyncio
import json
import os
import sys
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, TextIO, TypeVar, cast

from django.conf import settings

from meetingroom.lib.errors import Invalid
from meetingroom.lib.network import client_settings
from rooms.tools.outside.config import Server
from rooms.tools.registry import Output

if TYPE_CHECKING:
    import httpx2
    from mcp import Client, types

T = TypeVar("T")

MOST_AT_ONCE, MOST_PAGES = 8, 100
LONGEST_REASON = 500

_slots: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MOST_AT_ONCE))
_connections: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly
_starting = threading.Lock()


class NoAnswer(Invalid):
    """A server is down or slow, or refused. `printed` is the end of its standard error, for the operator alone."""

    def __init__(self, problem: str, printed: str = "") -> None:
        super().__init__(problem)
        self.printed = printed


def list_tools(server: Server) -> "Future[dict[str, types.Tool]]":
    """Starts to list all of a server's tools, by name. The future raises `NoAnswer`."""

    async def request(client: "Client") -> "dict[str, types.Tool]":
        tools: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        return tools

    return _start(server, request)


async def call(server: Server, tool: str, arguments: dict[str, Any]) -> Output:
    """Calls a tool by the server's own name for it, or raises `NoAnswer`."""

    async def request(client: "Client") -> Output:
        result = await client.call_tool(tool, arguments)
        text = server.without_secrets(_as_text(result), is_an_error=result.is_error)
        return Output(f"Error: {text}" if result.is_error else text, result.is_error, f"the MCP server {server.name}")

    return await asyncio.wrap_future(_start(server, request))


def _as_text(result: "types.CallToolResult") -> str:
    def text_of(part: Any) -> str:
        if part.type == "resource_link":
            return f"{part.name}: {part.uri}"
        text = getattr(part.resource if part.type == "resource" else part, "text", None)
        return f"(A part of the kind {part.type} was left out: only text is passed on.)" if text is None else str(text)

    parts = [text_of(part) for part in result.content]
    if result.structured_content is not None and not any(part.type == "text" for part in result.content):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "The tool returned nothing."


def _start(server: Server, request: "Callable[[Client], Awaitable[T]]") -> Future[T]:
    with _starting:
        return asyncio.run_coroutine_threadsafe(_ask(server, request), _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="outside-tools", daemon=True).start()
    return loop


async def _ask(server: Server, request: "Callable[[Client], Awaitable[T]]") -> T:
    """Returns the answer as soon as there is one. The connection closes afterwards, which can take seconds."""
    import_module("mcp.client.client")  # before the server's time begins
    answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    _connections.add(connection := asyncio.create_task(_converse(server, request, answer)))
    connection.add_done_callback(_connections.discard)
    try:
        return await asyncio.wait_for(answer, server.timeout_seconds)
    except TimeoutError:
        raise NoAnswer(f"The server {server.name} gave no answer within {server.timeout_seconds:g} s.") from None
    finally:
        if answer.cancelled():
            connection.cancel()


async def _converse(server: Server, request: "Callable[[Client], Awaitable[T]]", answer: asyncio.Future[T]) -> None:
    statuses: list[int] = []
    with TemporaryFile() as stderr:
        try:
            async with _slots[server.name], _connected(server, cast(TextIO, stderr), statuses) as client:
                answer.set_result(await request(client))
        except Exception as error:
            if not answer.done():
                stderr.seek(max(stderr.seek(0, os.SEEK_END) - 100_000, 0))
                printed = server.without_secrets(stderr.read().decode(errors="replace")).strip()
                last_line = printed.rpartition("\n")[2][-LONGEST_REASON:]
                answer.set_exception(NoAnswer(_reason(server, error, statuses), last_line))


@asynccontextmanager
async def _connected(server: Server, stderr: TextIO, statuses: list[int]) -> "AsyncIterator[Client]":
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    async def note_status(response: "httpx2.Response") -> None:
        if response.request.method == "POST":
            statuses.append(response.status_code)

    async with AsyncExitStack() as stack:
        if server.url:
            http = httpx2.AsyncClient(
                headers=server.filled_in(),
                timeout=server.timeout_seconds + 1,
                event_hooks={"response": [note_status]},
                **client_settings(server.url),
            )
            transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
        else:
            # On Windows the SDK puts it in a job object, which does the same.
            tether = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py")), str(os.getpid())]
            command, *args = [*tether * (os.name == "posix"), *server.argv]
            # Of our environment, the SDK adds only such as PATH and HOME.
            parameters = StdioServerParameters(command=command, args=args, env=server.filled_in(), cwd=settings.HOME)
            transport = stdio_client(parameters, stderr)
        yield await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))


def _reason(server: Server, error: BaseException, statuses: list[int]) -> str:
    from mcp import MCPError

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Invalid):
        return str(error)
    # Other errors' words may hold the address or a header.
    words = server.without_secrets(str(error))[:LONGEST_REASON] if isinstance(error, MCPError) else type(error).__name__
    status = f" with HTTP {statuses[-1]}" if statuses and statuses[-1] >= 300 else ""
    return f"The server {server.name} failed{status}: {words.rstrip('.')}."
