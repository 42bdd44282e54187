"""Gives a tool a room with files, and calls it as a seat would."""

import asyncio
import json
from contextlib import contextmanager, suppress
from uuid import uuid4

import psutil
from django.conf import settings

from meetingroom.lib.config_file import read_config_file
from personas.providers.types import ToolCall
from rooms.actions.files import stage
from rooms.documents.document import Upload
from rooms.files.room_files import RoomFiles
from rooms.tools.calling import call_tool
from rooms.tools.registry import TOOLS, Desk


def desk_with(texts=None, max_tokens=2000):
    files = RoomFiles(None)
    if texts:
        attachment = stage([Upload(path, text.encode(), in_folder=True) for path, text in texts.items()], owner=None)
        for file in attachment.files.defer("text", "index"):
            files = files.with_file(file)
    return Desk(uuid4(), files, max_tokens)


async def calling(name, desk=None, **arguments):
    return await call_tool(ToolCall("1", name, json.dumps(arguments)), {name: TOOLS[name]}, desk or desk_with())


def call(name, desk=None, **arguments):
    return asyncio.run(calling(name, desk, **arguments))


@contextmanager
def configured(text):
    path = settings.HOME / "config.toml"
    path.write_text(text)
    try:
        read_config_file()
        yield
    finally:
        path.unlink()
        read_config_file()


def running(name, under=None):
    """The descendants of a process, by default this one, that run the program of that name."""
    found = []
    for process in psutil.Process(under).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (process.name() == name and process.status() != psutil.STATUS_ZOMBIE)
    return found


def have_ended(processes):
    try:
        return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)
    except psutil.NoSuchProcess:
        return False  # one went just now; the next look says whether all have
