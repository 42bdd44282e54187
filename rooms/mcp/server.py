"""Serves the MCP tools through the official SDK."""

import logging
from base64 import b64encode
from functools import cache
from importlib.metadata import version
from typing import Any

from django.conf import settings
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from meetingroom.accounts.models import Scope
from meetingroom.accounts.tokens import require_scope
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.errors import Invalid, Refusal, Unavailable, unknown
from meetingroom.lib.validation import validate
from rooms.mcp import member_tools, seat_tools, thread_tools  # noqa: F401 - they register themselves
from rooms.mcp.registry import MEMBER_TOOLS, SEAT_TOOLS, THREAD_TOOLS, McpTool, Member
from rooms.mcp.results import Result, WithPictures, as_text
from rooms.mcp.seat_tools import room_tools_of, use_room_tool
from rooms.models import Agent
from rooms.tools.registry import Tool

LONGEST_ERROR = 2000
_SECURITY = TransportSecuritySettings(
    validate_host=False,  # Django has, by ALLOWED_HOSTS
    allowed_origins=[*settings.CSRF_TRUSTED_ORIGINS, "http://localhost:*", "http://127.0.0.1:*"],
)
logger = logging.getLogger(__name__)


async def answer(scope: Any, receive: Any, send: Any) -> None:
    """Handles one MCP request.

    Each gets its own manager, since Daphne sends no lifespan events to start a lasting one.
    """
    manager = StreamableHTTPSessionManager(
        _SERVER, stateless=True, security_settings=_SECURITY, max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


async def _list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    caller = _caller_of(context)
    ours = [_described(name, isinstance(caller, Agent)) for name in _toolbox_of(caller)]
    return types.ListToolsResult(tools=[*ours, *map(_room_tool, (await _room_tools_of(caller)).values())])


async def _call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        return _wrapped(await _result_of(_caller_of(context), call.name, call.arguments or {}))
    except Refusal as refusal:
        problem = str(refusal)
    except DATABASE_DOWN:
        problem = str(Unavailable())
    except Exception:
        logger.exception("A tool crashed.", extra={"tool": call.name})
        problem = "Meeting Room itself failed. Its log has the details."
    return _wrapped({"error": problem[:LONGEST_ERROR]}, is_error=True)


async def _result_of(caller: Agent | Member, name: str, arguments: dict[str, Any]) -> Result | WithPictures:
    if tool := _toolbox_of(caller).get(name):
        if isinstance(caller, Member):
            require_scope(caller.token, writes=tool.writes, of_threads=name in THREAD_TOOLS)
        return await tool.function(caller, **dict(validate(tool.arguments, arguments)))
    room_tools = await _room_tools_of(caller)
    if isinstance(caller, Agent) and name in room_tools:
        return await use_room_tool(caller, room_tools[name], arguments)
    raise Invalid(unknown("tool", name, [*_toolbox_of(caller), *room_tools]))


def _wrapped(result: Result | WithPictures, *, is_error: bool = False) -> types.CallToolResult:
    if isinstance(result, WithPictures):  # with no structured content, which some clients show in place of the rest
        images = (types.ImageContent(mime_type=kind, data=b64encode(data).decode()) for kind, data in result.pictures)
        return types.CallToolResult(content=[types.TextContent(text=as_text(result.result)), *images])
    text = types.TextContent(text=as_text(result))
    return types.CallToolResult(content=[text], structured_content=result, is_error=is_error)


def _caller_of(context: ServerRequestContext[Any]) -> Agent | Member:
    assert context.request is not None
    caller: Agent | Member = context.request.scope["caller"]
    return caller


def _toolbox_of(caller: Agent | Member) -> dict[str, McpTool]:
    if isinstance(caller, Agent):
        return SEAT_TOOLS
    return THREAD_TOOLS if caller.token.scope == Scope.THREADS else MEMBER_TOOLS | THREAD_TOOLS


async def _room_tools_of(caller: Agent | Member) -> dict[str, Tool]:
    return await room_tools_of(caller) if isinstance(caller, Agent) else {}


@cache
def _described(name: str, of_a_seat: bool) -> types.Tool:
    tool = (SEAT_TOOLS if of_a_seat else MEMBER_TOOLS | THREAD_TOOLS)[name]
    return _listed(name, tool.description, tool.arguments.model_json_schema(), writes=tool.writes)


def _room_tool(tool: Tool) -> types.Tool:
    return _listed(tool.name, tool.spec.description, tool.spec.parameters, writes=False)


def _listed(name: str, description: str, schema: dict[str, Any], *, writes: bool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not writes, destructive_hint=False)
    return types.Tool(name=name, description=description, input_schema=dict(schema), annotations=hints)


_SERVER: Server[Any] = Server(
    "meetingroom", version=version("meetingroom"), on_list_tools=_list_tools, on_call_tool=_call_tool
)
