"""Lists a seat's tools, and calls one for it."""

import inspect
import logging
from collections.abc import Sequence

from django.core.exceptions import ObjectDoesNotExist

from meetingroom.lib.db.threads import in_slow_thread
from meetingroom.lib.errors import Invalid, Refusal, unknown
from meetingroom.lib.validation import validate
from personas.providers.types import ToolCall, ToolResult
from rooms.models import Seat
from rooms.tools import files, web
from rooms.tools.registry import TOOLS, Desk

FILE_TOOLS = (files.list_files.name, files.read_file.name, files.search_files.name)
FETCH_URL = web.fetch_url.name
SEARCH_ARCHIVE = "search_archive"  # the archive adds it, from a higher layer

logger = logging.getLogger(__name__)


def tools_of(seat: Seat) -> list[str]:
    return [name for name in (FILE_TOOLS if seat.tools is None else seat.tools) if name in TOOLS]


async def call_tool(call: ToolCall, offered: Sequence[str], desk: Desk) -> ToolResult:
    """Validates and runs a tool call. A bad call gets an error as its result, so that the model can do better."""
    try:
        if call.name not in offered:
            raise Invalid(unknown("tool", call.name, offered))
        if call.fields is None:
            raise Invalid("The arguments are not a JSON object.")
        chosen = TOOLS[call.name]
        arguments = dict(validate(chosen.arguments, call.fields))
        if inspect.iscoroutinefunction(chosen.function):
            return ToolResult(call, str(await chosen.function(desk, **arguments)))
        return ToolResult(call, str(await in_slow_thread(chosen.function, desk, **arguments)))
    except Refusal as refusal:
        return ToolResult(call, f"Error: {' '.join(str(refusal).split())[:1000]}", failed=True)
    except ObjectDoesNotExist:
        return ToolResult(call, "Error: That file has just been removed.", failed=True)
    except Exception as error:  # as a plugin's may. Its message could hold anything, so only the log gets that
        logger.exception("A tool crashed.", extra={"tool": call.name})
        return ToolResult(call, f"Error: The tool crashed with {type(error).__name__}.", failed=True)
