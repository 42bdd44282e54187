"""Decodes text, code and diffs into documents."""

import re
from dataclasses import replace

from unidiff.errors import UnidiffParseError

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.text import decode, is_binary, remark_on
from rooms.documents.diffs import COLOUR, holds_a_diff, index_diff, looks_like_a_diff
from rooms.documents.document import Document, Kind, is_named_as_a_diff, some_of
from rooms.documents.screening import screened
from rooms.documents.work_limit import WorkLimit

BINARY, EMPTY = "It is not text, a document, or a picture in PNG, JPEG, WebP or GIF.", "It is empty."
MALFORMED = "It is not a well-formed diff"
_NEXT_FILE, _UNDECODED = re.compile(rb"^(?=(?:\x1b\[1m)?\+\+\+ )", re.MULTILINE), re.compile("[\udc80-\udcff]")


def read_text(path: str, data: bytes) -> Document:
    if is_binary(data):
        raise Unreadable(BINARY)
    text, encoding = decode(data)
    if remark_on(encoding) and b"\0" not in data and (is_named_as_a_diff(path) or looks_like_a_diff(text)):
        text, encoding = _decode_diff(data)
    if "\0" in text:
        raise Unreadable(BINARY)
    if not text.strip():
        raise Unreadable(EMPTY)
    text = text.replace("\r\n" if "\n" in text else "\r", "\n").removesuffix("\n")
    if "\x1b" in text and holds_a_diff(plain := COLOUR.sub("", text).replace("\r\n", "\n")):
        text = plain  # git ends the colour between the two characters of a line's end
    document = Document(Kind.TEXT, text, remark=remark_on(encoding))
    return screened(_as_a_diff(document) if is_named_as_a_diff(path) or looks_like_a_diff(text) else document)


def _decode_diff(data: bytes) -> tuple[str, str]:
    """Decodes each file of a diff by itself, and of those only what is not UTF-8: one may be changed to that."""
    texts, encodings, limit = [], dict[str, None](), WorkLimit()
    for section in _NEXT_FILE.split(data):
        limit.check(len(data))
        lines = section.decode(errors="surrogateescape").split("\n")
        if others := [at for at, line in enumerate(lines) if _UNDECODED.search(line)]:
            text, encoding = decode("\n".join(lines[at] for at in others).encode(errors="surrogateescape") + b"\n")
            encodings[encoding] = None
            for at, line in zip(others, text.split("\n"), strict=False):
                lines[at] = line
        texts.append("\n".join(lines))
    return _UNDECODED.sub("\ufffd", "".join(texts)), " and ".join(
        encodings
    ) + ", in the lines that need it" if encodings else "utf-8"


def _as_a_diff(document: Document) -> Document:
    try:
        parts = index_diff(document.text)
    except UnidiffParseError as error:
        cause = str(error).partition(":")[0]
        return replace(
            document, remark=f"{MALFORMED} ({cause}), so it is kept as plain text. {document.remark}".strip()
        )
    binary = some_of([part.path for part in parts if part.change == "binary"])
    remark = f"Its changes to {binary} are shown as binary, so nobody can read them." if binary else ""
    return Document(Kind.DIFF, document.text, parts=tuple(parts), remark=f"{document.remark} {remark}".strip())
