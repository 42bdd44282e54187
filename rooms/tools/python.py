"""The tool with which a seat runs Python, on Monty: an interpreter that can reach nothing but what it is handed."""

import os
import re
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import MB
from meetingroom.lib.validation import Text
from rooms.models import RoomFile
from rooms.tools.registry import Desk, Output, tool_with
from rooms.tools.sandbox.children import Child, ChildEnded, Slots, talk_to
from rooms.tools.sandbox.config import RUN_PYTHON, PythonSettings
from rooms.tools.sandbox.output import fitted
from rooms.tools.sandbox.texts import contents_of, in_batches, sizes_of

MODULES = (
    "asyncio, base64, binascii, bisect, collections, copy, csv, dataclasses, datetime, decimal, functools, hashlib, "
    "itertools, json, math, os, pathlib, random, re, statistics, sys, time, tomllib, typing, unicodedata"
)
TURNED_OFF = "The operator has turned run_python off, under [run_python] in config.toml."
NOTHING_PRINTED = "(It printed nothing. Use print to see a value.)"
PATIENCE_SECONDS = START_SECONDS = 20  # at a low priority on a busy machine, the clock runs far ahead of the work

_slots = Slots(max(2, min((os.cpu_count() or 1) // 2, 8)))


def _why_not(_user: object) -> str:
    return "" if RUN_PYTHON.current().enabled else TURNED_OFF


@tool_with(
    reach="Runs Python in a sandbox. It can read the room's files, and has no network and no other files.",
    why_not=_why_not,
)
async def run_python(desk: Desk, code: Annotated[Text, Field(min_length=1, max_length=50_000)]) -> Output:
    """Runs a Python program and gives what it prints. Each call starts afresh. open(path) reads the room's files.

    It can import only bisect, collections, csv, dataclasses, datetime, decimal, functools, hashlib, itertools, json,
    math, os, pathlib, random, re and statistics.
    """
    if not (settings := RUN_PYTHON.current()).enabled:
        raise Invalid(TURNED_OFF)
    if fenced := re.fullmatch(r"```\w*\n(.*)\n```", code.strip(), re.DOTALL):  # as small models send it
        code = fenced[1]
    patience = 2 * settings.seconds + PATIENCE_SECONDS
    talk = partial(_talk, code, list(desk.files.by_path.values()), settings, patience)
    try:
        async with _slots.held_for(desk.session):
            report = await talk_to("monty", talk, seconds=patience + START_SECONDS)
    except TimeoutError:
        report = {"error": "TimeoutError: It was stopped.", "kind": "TimeoutError"}
    except ChildEnded:
        report = {"error": "The interpreter crashed."}
    parts = (report.get("printed", "").removesuffix("\n"), report["error"], _advice(report.get("kind"), settings))
    text = "\n".join(filter(None, parts)) or NOTHING_PRINTED
    source = f"Monty {report.get('version', '')}".strip()
    return Output(fitted(text, desk.max_tokens), failed=bool(report["error"]), source=source)


def _talk(code: str, files: list[RoomFile], settings: PythonSettings, patience: float, child: Child) -> dict[str, Any]:
    """Hands over the code, and then the files that it reads, each with its neighbours, until it reports."""
    sizes = sizes_of(files)
    child.send(code=code, sizes=sizes, seconds=settings.seconds, patience=patience, memory=settings.memory_mb * MB)
    unsent = {file.path: batch for batch in in_batches(sorted(files, key=str)) for file in batch}
    while "read" in (message := child.receive()):
        batch = unsent.get(message["read"], [])
        child.send(contents_of(batch))
        batch.clear()  # so that no code can make the server fetch a file twice
    return message


def _advice(kind: str | None, settings: PythonSettings) -> str:
    return {
        "ModuleNotFoundError": f"The modules are {MODULES}.",
        "TimeoutError": f"The limit is {settings.seconds:g} s.",
        "MemoryError": f"The limit is {settings.memory_mb} MB.",
    }.get(kind or "", "")
