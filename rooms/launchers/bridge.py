"""Relays MCP between standard input and output and a server's `/mcp`."""

from typing import Any

import httpx2
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server

from meetingroom.lib.network import client_settings
from meetingroom.lib.tasks import until_one_ends

NO_ANSWER = "Meeting Room does not answer, and may be restarting. Make the same call again."
PATIENCE_SECONDS = 90  # more than the longest poll


async def bridge(url: str, token: str) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    client = httpx2.AsyncClient(headers=headers, timeout=PATIENCE_SECONDS, **client_settings(url))
    async with (
        client,
        stdio_server() as (from_agent, to_agent),
        streamable_http_client(url, http_client=client, keep_open_on_network_error=True) as (from_server, to_server),
        to_agent,
    ):
        await until_one_ends(_copy(from_agent, to_server), _copy(from_server, to_agent))


async def _copy(source: Any, target: Any) -> None:
    async for message in source:
        if isinstance(message, Exception):
            continue
        if isinstance(reply := message.message, types.JSONRPCError) and reply.error.code == types.CONNECTION_CLOSED:
            reply.error.message = f"{NO_ANSWER} ({reply.error.message})"
        await target.send(message)
