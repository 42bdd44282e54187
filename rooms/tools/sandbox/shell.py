"""Runs a shell command in the operator's sandbox, by way of `rooms.runners.shell`."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from meetingroom.lib.sizes import MB
from rooms.tools.sandbox.children import Child, ChildEnded, talk_to
from rooms.tools.sandbox.config import SYSTEM_PATHS, Sandbox

START_SECONDS = 60  # to start a container, and to unpack the files
_FOR_A_WRAPPER = ("PATH", "HOME", "XDG_RUNTIME_DIR")
_LIMIT = re.compile(r"\{(memory_mb|processes|disk_mb)\}")


@dataclass(frozen=True)
class Ran:
    printed: str  # if it did not start, why
    status: int | None = None
    stopped: Literal["", "start", "time", "memory", "output", "crash"] = ""


async def run_in(
    sandbox: Sandbox, command: str, files: Iterable[Mapping[str, bytes]] | None = None, *, marker: str = ""
) -> Ran:
    """Runs a command among the files, which are read on another thread, batch by batch.

    `marker` is put into the environment of the sandbox's program, from which it must not get inside.
    """
    outer = {"MEETINGROOM_PROBE": marker} if marker else {}
    if sandbox.argv:
        outer |= {name: os.environ[name] for name in _FOR_A_WRAPPER if name in os.environ} | sandbox.environment

    def talk(child: Child) -> Ran:
        child.send(
            command=command,
            has_files=files is not None,
            wrapper=[_LIMIT.sub(lambda match: str(getattr(sandbox, match[1])), word) for word in sandbox.argv],
            outer_environment=outer,
            system_paths=SYSTEM_PATHS,
            start_seconds=START_SECONDS,
            memory=sandbox.memory_mb * MB,
            disk=sandbox.disk_mb * MB,
            **sandbox.model_dump(include={"folders", "environment", "user", "seconds", "processes"}),
        )
        if files is not None:
            for contents in files:
                child.send(contents)
            child.send(last=True)
        return Ran(**child.receive())

    try:
        return await talk_to("shell", talk, seconds=sandbox.seconds + 2 * START_SECONDS)
    except (TimeoutError, ChildEnded):
        return Ran("", stopped="crash")
