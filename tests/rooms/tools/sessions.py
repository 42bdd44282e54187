"""Starts sessions that no engine runs, and calls a tool in one as its seat would."""

import asyncio
import json

from personas.providers.types import ToolCall
from rooms.files.room_files import RoomFiles
from rooms.models import Session
from rooms.tools.calling import call_tool
from rooms.tools.choosing import tools_named
from rooms.tools.registry import Desk


def started(api, topic="Why?", **fields):
    return Session.objects.get(pk=api.start("single", topic, **fields)["id"])


def offered(*names):
    return asyncio.run(tools_named(names))


def use(session, name, /, **arguments):
    desk = Desk(session.pk, RoomFiles(None), 2000)
    return asyncio.run(call_tool(ToolCall("1", name, json.dumps(arguments)), offered(name), desk))
