"""The tool with which a seat runs a shell command, in the sandbox that the operator has configured."""

import logging
import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import MB
from meetingroom.lib.validation import Text
from rooms.models import RoomFile
from rooms.tools.registry import Desk, Output, tool_with
from rooms.tools.sandbox.children import Slots
from rooms.tools.sandbox.config import SANDBOX, Sandbox
from rooms.tools.sandbox.output import fitted
from rooms.tools.sandbox.proof import flaw_of
from rooms.tools.sandbox.shell import Ran, run_in
from rooms.tools.sandbox.texts import contents_of, in_batches, sizes_of

NOT_CONFIGURED = "run_command exists only where the operator has configured [sandbox] in config.toml."
UNUSABLE = "The sandbox is not in order, so nothing was run. The operator can see why with `meetingroom doctor`."
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

logger = logging.getLogger(__name__)

_slots = Slots(2)  # apart from run_python's, so that a sum never waits for a test suite


@tool_with(
    reach="Runs shell commands in a sandbox, on a scratch copy of the room's files. It can use the programs and "
    "folders that the operator has put there, and has no network.",
    why_not=lambda _: "" if SANDBOX.current() else NOT_CONFIGURED,
)
async def run_command(desk: Desk, command: Annotated[Text, Field(min_length=1, max_length=20_000)]) -> Output:
    """Runs a shell command, such as the tests, in a scratch copy of the room's files. There is no network.

    Each call gets a fresh copy, so write and run a new test in one call. A diff under review is there as a file, and
    is not applied for you: the files may have its change already. `patch -p1 < FILE` applies it, and -R undoes it.
    """
    if (sandbox := SANDBOX.current()) is None:
        raise Invalid(NOT_CONFIGURED)
    files = list(desk.files.by_path.values())
    if sum(file.size for file in files) > sandbox.disk_mb * MB:
        raise Invalid(f"The room's files do not fit on the sandbox's disk of {sandbox.disk_mb:,} MB.")
    async with _slots.held_for(desk.session):
        flaw = await flaw_of(sandbox)
        ran = Ran(flaw, stopped="start") if flaw else await run_in(sandbox, command, _copy_of(files))
    if ran.stopped == "start":
        logger.error("The sandbox cannot be used. %s", ran.printed[-1000:])  # it may name the host's paths
        raise Invalid(UNUSABLE)
    text = "\n".join(filter(None, (_COLOUR.sub("", ran.printed).rstrip("\n"), _ending(ran, sandbox))))
    source = "a shell in bubblewrap" if sandbox.type == "bubblewrap" else "a shell in the operator's sandbox"
    # A test that fails is a check that worked, so a status other than 0 does not fail the call.
    return Output(fitted(text, desk.max_tokens), failed=bool(ran.stopped), source=source)


def _copy_of(files: list[RoomFile]) -> Iterator[dict[str, bytes]]:
    sizes = sizes_of(files)
    yield {path: b"" for path, size in sizes.items() if not size}
    yield from map(contents_of, in_batches(file for file in files if file.path in sizes))


def _ending(ran: Ran, sandbox: Sandbox) -> str:
    return {
        "": f"Exit status {ran.status}.",
        "time": f"It was stopped at the limit of {sandbox.seconds:g} s.",
        "memory": f"It was stopped at the limit of {sandbox.memory_mb:,} MB of memory.",
        "output": "It was stopped for printing too much.",
        "crash": "The sandbox crashed.",
    }[ran.stopped]
