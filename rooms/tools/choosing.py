"""Which tools there are, who may give them to seats, and which ones a seat has."""

from collections.abc import Sequence

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, unknown
from rooms.models import Seat
from rooms.protocol.formats import format_named
from rooms.tools import files, web
from rooms.tools.outside.config import SEPARATOR
from rooms.tools.outside.offering import outside_choices, outside_names, outside_tools
from rooms.tools.registry import TOOLS, Tool
from rooms.tools.sandbox import config

FILE_TOOLS = (files.list_files.name, files.read_file.name, files.search_files.name)
FETCH_URL = web.fetch_url.name
RUN_PYTHON = "run_python"
SEARCH_ARCHIVE = "search_archive"  # the archive adds it, from a higher layer
MOST_TOOLS = 100  # of a seat; providers take 128


def usual_tools(format_name: str, *, check_first: bool = False) -> list[str]:
    """Names the tools of a seat that names none."""
    computes = (check_first or format_named(format_name).computes) and config.RUN_PYTHON.current().enabled
    return [*FILE_TOOLS, *[RUN_PYTHON] * computes]


def tools_of(seat: Seat) -> list[str]:
    """Names a seat's tools, as they were settled when it was seated."""
    return list(FILE_TOOLS if seat.tools is None else seat.tools)


async def tools_named(names: Sequence[str]) -> dict[str, Tool]:
    """Returns those of the tools that exist now. It is called for every turn."""
    return await outside_tools(names) | {name: TOOLS[name] for name in names if name in TOOLS}


def checked_tools(names: list[str] | None, user: User | None, *field: str | int) -> list[str] | None:
    """Returns the names that a seat stores, or refuses a tool that this member may not give it.

    `SERVER__*` is spelt out, so that a session gains no tool that is allowed after it began.
    """
    if not names:
        return names
    outside, stored = outside_names(user), []
    for name in names:
        if name not in TOOLS and name not in outside:
            raise Invalid(_unknown(name, _open_to(user)), *field)
        if name in TOOLS and (problem := TOOLS[name].why_not(user)):
            raise Invalid(problem, *field)
        stored += outside.get(name, [name])
    if len(set(stored)) > MOST_TOOLS:
        raise Invalid(f"That is {len(set(stored))} tools, and a seat can have {MOST_TOOLS}.", *field)
    return list(dict.fromkeys(stored))


def still_usable(names: list[str] | None, user: User | None) -> list[str] | None:
    """Returns a stored seat's tools, without those that have gone, or that this member may not give it."""
    usable = _open_to(user) if names else []
    return names and [name for name in names if name in usable]


def can_check(names: list[str] | None) -> bool:
    """Whether a seat with these tools, or with the usual ones, can begin with a check."""
    return bool(set(usual_tools("", check_first=True) if names is None else names) - set(FILE_TOOLS))


def _open_to(user: User | None) -> list[str]:
    return [*(name for name, each in TOOLS.items() if not each.why_not(user)), *outside_names(user)]


def check_tools_exist(names: list[str] | None, *field: str | int) -> None:
    """Refuses a name that is no tool's. Who may use one is checked when a session starts."""
    for name in names or ():
        if name not in TOOLS and name not in outside_names(None):
            raise Invalid(_unknown(name, list(TOOLS)), *field)


def _unknown(name: str, choices: list[str]) -> str:
    """Says the same of a server that is missing as of one that is closed to this member."""
    hint = " The operator's config.toml says which tools of outside servers there are, and who may use them."
    return unknown("tool", name, choices) + hint * (SEPARATOR in name)


def tool_choices(user: User) -> dict[str, str]:
    """Returns the tools that a member can add on the new-room page, each with what it can reach."""
    ours = {name: each.reach for name, each in TOOLS.items() if not (each.reads_room or each.why_not(user))}
    return ours | outside_choices(user)
