"""Converts standard input, and prints the result as JSON, or else why the file cannot be read."""

import json
import sys
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, MB

MOST_MEMORY = 1024 * MB


def _answer(converter: str) -> object:
    with suppress(ImportError, ValueError):  # Windows and macOS have no such limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    try:
        conversion = import_module(f"{__package__}.{converter}").convert(sys.stdin.buffer.read())
    except Unreadable as why:
        return str(why)
    if sum(map(len, conversion.pages)) > LARGEST_FILE:
        return f"Its text is larger than {LARGEST_FILE // MB} MB."
    conversion.pages = [_storable(page).strip("\n") for page in conversion.pages]
    conversion.remarks = [" ".join(_storable(each).split()) for each in conversion.remarks if each]
    return asdict(conversion)


def _storable(text: str) -> str:
    return text.replace("\0", "").replace("\r\n", "\n").encode(errors="replace").decode()


print(json.dumps(_answer(sys.argv[1])))
