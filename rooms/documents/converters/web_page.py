"""Converts a saved web page, as one HTML file or as MHTML."""

from email import message_from_bytes, policy
from typing import cast

from bs4 import BeautifulSoup

from meetingroom.lib.text import decode, remark_on
from rooms.documents.converters.conversion import HIDDEN, Conversion, unread
from rooms.documents.converters.markup import as_markdown, is_hidden, parsed
from rooms.documents.converters.style_sheets import hidden_by_style

AS_SHOWN = "It was read as a page, with no script run. For its source, name it .txt."


def convert(data: bytes) -> Conversion:
    data, sheets = _unpacked(data)
    html, encoding = decode(data)
    _apply(page := parsed(html), sheets)
    had_hidden = any(is_hidden(each) and each.get_text(strip=True) for each in page(True))
    text = as_markdown(page)
    pictures, frames = len(page(["img", "svg", "canvas", "video"])), len(page(["iframe", "frame", "embed", "object"]))
    not_read = [HIDDEN * had_hidden, unread(pictures, "picture"), unread(frames, "embedded page")]
    return Conversion([text], [AS_SHOWN, remark_on(encoding), *not_read])


def _unpacked(data: bytes) -> tuple[bytes, list[str]]:
    """Returns the page, and the style sheets that were saved with it."""
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") or b"multipart/related" not in data[:4000]:
        return data, []
    parts = list(message_from_bytes(data, policy=policy.default).walk())

    def of_type(kind: str) -> list[bytes]:
        return [cast(bytes, each.get_payload(decode=True)) for each in parts if each.get_content_type() == kind]

    return of_type("text/html")[0], [each.decode(errors="replace") for each in of_type("text/css")]


def _apply(page: BeautifulSoup, sheets: list[str]) -> None:
    # Many pages hide all that they have until their script has loaded.
    most = len(page.get_text(strip=True)) * (0.9 if page.script else 1)
    for tag in hidden_by_style(page, sheets):
        if len(tag.get_text(strip=True)) <= most:
            tag["hidden"] = ""
