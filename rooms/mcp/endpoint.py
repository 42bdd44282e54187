"""The `/mcp` endpoint, which authenticates the caller. The SDK takes a second to import, so it is imported lazily."""

import asyncio
from collections import deque
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from django.conf import settings

from meetingroom.accounts.auth import Credential
from meetingroom.accounts.tokens import use_token
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database
from meetingroom.lib.errors import Refusal, TooLarge, Unauthorized, Unavailable
from meetingroom.lib.jsons import MOST_VALUES, refuse_too_many_values
from meetingroom.lib.links import absolute_url
from meetingroom.lib.sizes import MB
from rooms.actions.agents import note_presence
from rooms.live.watching import Receive, Scope, Send, answer_with_json, request_of
from rooms.mcp.registry import Member
from rooms.models import Agent
from rooms.seat_tokens import TOKEN_PREFIX, agent_for

INVALID_REQUEST = -32600
WRONG_TOKEN = "This token is wrong, or has expired or been revoked."
NO_TOKEN = "Send a seat token or an API token, as Authorization: Bearer TOKEN."


async def mcp_endpoint(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        caller = await in_database(_caller, scope)
        receive = await _with_checked_body(receive)
    except Refusal as refusal:
        return await _refuse(send, refusal)
    except DATABASE_DOWN:
        return await _refuse(send, Unavailable())
    server = _server() if _server.cache_info().currsize else await asyncio.to_thread(_server)
    await server.answer({**scope, "caller": caller}, receive, send)
    return None


async def _with_checked_body(receive: Receive) -> Receive:
    """Reads the body and refuses one that is too large, since the SDK would parse any on the event loop."""
    messages, size = deque[dict[str, Any]](), 0
    while not messages or messages[-1].get("more_body"):
        messages.append(await receive())
        if (size := size + len(messages[-1].get("body", b""))) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise TooLarge(f"A request has at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // MB} MB.")
    if size > MOST_VALUES:
        await asyncio.to_thread(refuse_too_many_values, b"".join(each.get("body", b"") for each in messages))

    async def again() -> dict[str, Any]:
        return messages.popleft() if messages else await receive()

    return again


@cache
def _server() -> ModuleType:
    return import_module("rooms.mcp.server")


def _caller(scope: Scope) -> Agent | Member:
    request = request_of(scope)
    token = Credential.of(request).token
    if token.startswith(TOKEN_PREFIX):
        note_presence(agent := agent_for(token))
        return agent
    if found := use_token(token):
        return Member(found, Credential(token), absolute_url(request))
    raise Unauthorized(WRONG_TOKEN if token else NO_TOKEN)


async def _refuse(send: Send, refusal: Refusal) -> None:
    """Sends the refusal as an HTTP error with a JSON-RPC body, which is all that MCP clients show."""
    error = {"code": INVALID_REQUEST, "message": str(refusal)}
    await answer_with_json(send, refusal.status, {"jsonrpc": "2.0", "id": None, "error": error, "detail": str(refusal)})
