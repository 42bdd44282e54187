"""Converts a document or a picture in a subprocess, since a damaged one can take any memory or time."""

import subprocess
import sys
from base64 import b64decode
from itertools import accumulate

from pydantic import TypeAdapter

from meetingroom.lib.errors import Unreadable
from rooms.documents.converters.conversion import Conversion
from rooms.documents.document import Document, Image, Kind

_ANSWER: TypeAdapter[Conversion | str] = TypeAdapter(Conversion | str)
_CONVERTERS = {Kind.PDF: "pdf", Kind.PAGE: "web_page", Kind.NOTEBOOK: "notebook", Kind.PICTURE: "picture"}
_NAMES = {Kind.SHEET: "a spreadsheet", Kind.SLIDES: "slides", Kind.PAGE: "a web page"}


def convert(kind: Kind, data: bytes, *, seconds: float) -> Document:
    command = [sys.executable, "-P", "-m", "rooms.documents.converters", _CONVERTERS.get(kind, "office")]
    try:
        printed = subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.TimeoutExpired:
        raise Unreadable("It took too long to read.") from None
    except subprocess.CalledProcessError:
        name = _NAMES.get(kind) or (f"a {kind}" if kind in (Kind.NOTEBOOK, Kind.PICTURE) else kind.upper())
        raise Unreadable(f"It is damaged, or too large when unpacked, and cannot be read as {name}.") from None
    if isinstance(answer := _ANSWER.validate_json(printed), str):
        raise Unreadable(answer)
    *starts, end = accumulate((page.count("\n") + 1 for page in answer.pages), initial=1)
    pictures = tuple(
        Image([*starts, end][each.page] - 1, each.media_type, each.width, each.height, b64decode(each.base64))
        for each in answer.pictures
    )
    pages = tuple(starts) if answer.is_paged else ()
    return Document(kind, "\n".join(answer.pages), pages, remark=" ".join(answer.remarks), pictures=pictures)
