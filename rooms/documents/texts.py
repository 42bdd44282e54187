"""Decodes text, code and diffs into documents."""

from dataclasses import replace

from unidiff.errors import UnidiffParseError

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.text import decode, is_binary
from rooms.documents.diffs import COLOUR, holds_a_diff, index_diff, looks_like_a_diff
from rooms.documents.document import Document, Kind, is_named_as_a_diff, some_of
from rooms.documents.screening import screened

BINARY, EMPTY = "It is not text, PDF or DOCX.", "It is empty."
MALFORMED = "It is not a well-formed diff"


def read_text(path: str, data: bytes) -> Document:
    if is_binary(data):
        raise Unreadable(BINARY)
    text, encoding = decode(data)
    if "\0" in text:
        raise Unreadable(BINARY)
    if not text.strip():
        raise Unreadable(EMPTY)
    text = text.replace("\r\n" if "\n" in text else "\r", "\n").removesuffix("\n")
    guess = "" if encoding.startswith("utf") else f"It is not UTF-8, and was read as {encoding}."
    if "\x1b" in text and holds_a_diff(plain := COLOUR.sub("", text).replace("\r\n", "\n")):
        text = plain  # git ends the colour between the two characters of a line's end
    document = Document(Kind.TEXT, text, remark=guess)
    return screened(_as_a_diff(document) if is_named_as_a_diff(path) or looks_like_a_diff(text) else document)


def _as_a_diff(document: Document) -> Document:
    try:
        parts = index_diff(document.text)
    except UnidiffParseError as error:
        cause = str(error).partition(":")[0]
        return replace(document, remark=f"{MALFORMED} ({cause}), so it is kept as plain text.")
    binary = some_of([part.path for part in parts if part.change == "binary"])
    remark = f"Its changes to {binary} are shown as binary, so nobody can read them." if binary else ""
    return Document(Kind.DIFF, document.text, parts=tuple(parts), remark=f"{document.remark} {remark}".strip())
