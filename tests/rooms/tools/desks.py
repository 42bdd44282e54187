"""Gives a tool a room with files, and calls it as a seat would."""

import asyncio
import json
from uuid import uuid4

from django.conf import settings

from personas.providers.types import ToolCall
from rooms.files.room_files import RoomFiles
from rooms.models import Attachment, RoomFile
from rooms.tools.calling import call_tool
from rooms.tools.registry import TOOLS, Desk


def desk_with(texts=None, max_tokens=2000):
    files = RoomFiles(None)
    if texts:
        attachment = Attachment.objects.create()
        RoomFile.objects.bulk_create(_file(attachment, path, text) for path, text in texts.items())
        for file in attachment.files.defer("text", "index"):
            files.add(file)
    return Desk(uuid4(), files, max_tokens)


def _file(attachment, path, text):
    text = text.removesuffix("\n")
    size, lines = len(text.encode()), text.count("\n") + 1
    return RoomFile(attachment=attachment, path=path, text=text, size=size, line_count=lines, in_folder=True)


async def calling(name, desk=None, **arguments):
    return await call_tool(ToolCall("1", name, json.dumps(arguments)), {name: TOOLS[name]}, desk or desk_with())


def call(name, desk=None, **arguments):
    return asyncio.run(calling(name, desk, **arguments))


def configure(text):
    (settings.HOME / "config.toml").write_text(text)
