"""Calls a tool for a seat."""

import inspect
import logging
from collections.abc import Mapping
from dataclasses import replace

from django.core.exceptions import ObjectDoesNotExist

from meetingroom.lib.db.threads import in_slow_thread
from meetingroom.lib.errors import Invalid, Refusal, unknown
from meetingroom.lib.validation import validate
from personas.providers.types import ToolCall
from rooms.tools.registry import Desk, Output, Tool

CUT = "\n(The rest did not fit, and was cut off.)"

logger = logging.getLogger(__name__)


async def call_tool(call: ToolCall, offered: Mapping[str, Tool], desk: Desk) -> Output:
    """Validates and runs a tool call. A bad call gets an error as its result, so that the model can do better."""
    try:
        if (chosen := offered.get(call.name)) is None:
            raise Invalid(unknown("tool", call.name, offered))
        if (fields := call.fields) is None:
            raise Invalid("The arguments are not a JSON object.")
        arguments = dict(validate(chosen.arguments, fields)) if chosen.arguments else fields
        if inspect.iscoroutinefunction(chosen.function):
            given = await chosen.function(desk, **arguments)
        else:
            given = await in_slow_thread(chosen.function, desk, **arguments)
    except Refusal as refusal:
        return Output(storable(f"Error: {' '.join(str(refusal).split())[:1000]}"), failed=True)
    except ObjectDoesNotExist:
        return Output("Error: That file has just been removed.", failed=True)
    except Exception as error:  # as a plugin's may. Its message could hold anything, so only the log gets that
        logger.exception("A tool crashed.", extra={"tool": call.name})
        return Output(f"Error: The tool crashed with {type(error).__name__}.", failed=True)
    output = given if isinstance(given, Output) else Output(str(given))
    text = storable(output.text)
    return replace(output, text=text if chosen.reads_room else shortened(text, desk.max_tokens))


def shortened(text: str, max_tokens: int) -> str:
    """Cuts a result to about that many tokens, and says so."""
    data, most = text.encode(), max_tokens * 3
    return text if len(data) <= most else data[: most - len(CUT)].decode(errors="ignore") + CUT


def storable(text: str) -> str:
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
