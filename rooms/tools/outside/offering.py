"""Makes seats' tools of those that outside servers have."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from meetingroom.accounts.models import User
from meetingroom.lib.db.threads import in_database_retrying
from meetingroom.lib.errors import Forbidden
from personas.providers.types import ToolSpec
from rooms.models import Session
from rooms.tools.outside import client
from rooms.tools.outside.config import EVERY, SEPARATOR, SERVERS, Server
from rooms.tools.outside.listings import listed_tools
from rooms.tools.registry import Desk, Output, Tool
from rooms.tools.schemas import LONGEST_DESCRIPTION, reduced

if TYPE_CHECKING:
    from mcp import types

NOT_LISTED = "Its server has not said what it does or takes, and may be down."


def outside_names(user: User | None) -> dict[str, list[str]]:
    """Returns each name that a user, or the operator, may give, with the tools that it stands for."""
    names: dict[str, list[str]] = {}
    for server in _open_to(user):
        names |= {_all_of(server): list(server.allowed)} | {name: [name] for name in server.allowed}
    return names


def outside_choices(user: User) -> dict[str, str]:
    """Returns, for each server that a user may use, the name for all its tools and what they can reach."""
    return {_all_of(server): _reach(server, server.tools) for server in _open_to(user)}


async def outside_tools(names: Sequence[str]) -> dict[str, Tool]:
    """Returns those of the named tools that are still allowed, unless their server is known to lack them."""
    if not any(SEPARATOR in name for name in names):
        return {}
    wanted = [
        (server, chosen)
        for server in SERVERS.current().values()
        if (chosen := [name for name in server.allowed if name in names or _all_of(server) in names])
    ]
    listings = await asyncio.gather(*(listed_tools(server) for server, _ in wanted))
    return {
        name: _tool(server, name, (listed or {}).get(server.allowed[name]))
        for (server, chosen), listed in zip(wanted, listings, strict=True)
        for name in chosen
        if listed is None or server.allowed[name] in listed
    }


def _tool(server: Server, name: str, listed: "types.Tool | None") -> Tool:
    parameters, renamed = reduced(listed.input_schema if listed else {})
    own_name = server.allowed[name]
    said = (listed.description or "") if listed else NOT_LISTED
    description = " ".join(f"{said} (The tool {own_name} of the server {server.name}.)".split())

    def why_not(user: User | None) -> str:
        return "" if name in outside_names(user) else f"config.toml does not allow {name} to {user or 'anyone'}."

    async def call(desk: Desk, /, **arguments: Any) -> Output:  # an argument may be named desk
        # The file, or the starter's role, may have changed since the session began.
        starter = await in_database_retrying(lambda: Session.objects.only("started_by").get(pk=desk.session).started_by)
        if problem := why_not(starter):
            raise Forbidden(problem)
        given = {renamed.get(key, key): value for key, value in arguments.items()}
        return await client.call(SERVERS.current().get(server.name, server), own_name, given)

    spec = ToolSpec(name, description[:LONGEST_DESCRIPTION], parameters)
    return Tool(spec, None, call, reach=_reach(server, [own_name]), why_not=why_not)


def _open_to(user: User | None) -> list[Server]:
    return [server for server in SERVERS.current().values() if server.is_open_to(user)]


def _all_of(server: Server) -> str:
    return f"{server.name}{SEPARATOR}{EVERY}"


def _reach(server: Server, tools: Iterable[str]) -> str:
    what = server.reach.strip().rstrip(".") or f"Whatever the outside server {server.name} can reach"
    return f"{what}, by {', '.join(tools)}. It gets what seats send it, and this room's readers see what it returns."
