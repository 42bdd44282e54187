"""Converts a Jupyter notebook into its cells and the text of their outputs."""

import json
import re
from collections.abc import Iterator
from typing import Any

from meetingroom.lib.text import decode, remark_on
from rooms.documents.converters.conversion import Conversion, unread
from rooms.documents.converters.markup import as_markdown

PICTURE, WIDGET = "[picture]", "[interactive output]"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_INLINE_DATA = re.compile(r"data:image/[\w.+-]++;base64,[\w+/=]++")


def convert(data: bytes) -> Conversion:
    text, encoding = decode(data)
    notebook = json.loads(text)
    cells = (
        notebook["cells"] if "cells" in notebook else [each for it in notebook["worksheets"] for each in it["cells"]]
    )
    blocks = [block for number, cell in enumerate(cells, 1) for block in _cell(number, cell)]
    text, pictures = _INLINE_DATA.subn(PICTURE, _COLOUR.sub("", "\n".join(blocks)))
    pictures += blocks.count(PICTURE) + sum(len(cell.get("attachments") or ()) for cell in cells)
    remarks = [remark_on(encoding), unread(pictures, "picture"), unread(blocks.count(WIDGET), "interactive output")]
    return Conversion([text], remarks)


def _cell(number: int, cell: dict[str, Any]) -> Iterator[str]:
    yield f"\n[Cell {number}, {cell['cell_type']}]"
    yield _joined(cell.get("source") or cell.get("input"))
    for output in cell.get("outputs") or ():
        yield "[Output]"
        if output["output_type"] in ("error", "pyerr"):
            yield "\n".join(output.get("traceback") or [f"{output['ename']}: {output['evalue']}"])
        else:
            yield from _shown(output["data"]) if "data" in output else [_joined(output.get("text")) or PICTURE]


def _shown(forms: dict[str, Any]) -> Iterator[str]:
    """Yields the best of the forms in which one output is saved. Its plain text may only name an object."""
    plain = _joined(forms.get("text/plain"))
    is_telling = bool(plain) and not re.fullmatch(r"<.*>", plain)
    if any(name.startswith("image/") for name in forms):
        yield from [PICTURE, *[plain] * is_telling]
    elif written := forms.get("text/markdown") or (not is_telling and forms.get("text/latex")):
        yield _joined(written)
    elif is_telling or forms.keys() <= {"text/plain"}:
        yield plain
    elif "application/json" in forms:
        yield json.dumps(forms["application/json"], ensure_ascii=False)
    else:
        yield as_markdown(_joined(forms.get("text/html"))) or WIDGET


def _joined(text: str | list[str] | None) -> str:
    return "".join(text or "").rstrip("\n")
