"""Which tools there are, who may give them to seats, and which ones a seat has."""

from collections.abc import Sequence

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, unknown
from rooms.models import Seat
from rooms.protocol.formats import format_named
from rooms.tools import files, web
from rooms.tools.registry import TOOLS, Tool
from rooms.tools.sandbox import config

FILE_TOOLS = (files.list_files.name, files.read_file.name, files.search_files.name)
FETCH_URL = web.fetch_url.name
RUN_PYTHON = "run_python"
SEARCH_ARCHIVE = "search_archive"  # the archive adds it, from a higher layer


def usual_tools(format_name: str) -> list[str]:
    """Names the tools of a seat that names none."""
    computes = format_named(format_name).computes and config.RUN_PYTHON.current().enabled
    return [*FILE_TOOLS, *[RUN_PYTHON] * computes]


def tools_of(seat: Seat, format_name: str) -> list[str]:
    """Names a seat's tools."""
    return usual_tools(format_name) if seat.tools is None else list(seat.tools)


async def tools_named(names: Sequence[str]) -> dict[str, Tool]:
    """Returns those of the tools that exist now. It is called for every turn."""
    return {name: TOOLS[name] for name in names if name in TOOLS}


def checked_tools(names: list[str] | None, user: User | None, *field: str | int) -> list[str] | None:
    """Returns the names that a seat stores, or refuses a tool that this member may not give it."""
    for name in names or ():
        if name not in TOOLS:
            raise Invalid(unknown("tool", name, TOOLS), *field)
        if problem := TOOLS[name].why_not(user):
            raise Invalid(problem, *field)
    return names and list(dict.fromkeys(names))


def tool_choices(user: User) -> dict[str, str]:
    """Returns the tools that a member can add on the new-room page, each with what it can reach."""
    return {name: each.reach for name, each in TOOLS.items() if not (each.reads_room or each.why_not(user))}
