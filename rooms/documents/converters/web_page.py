"""Converts a saved web page, as one HTML file or as MHTML."""

from email import message_from_bytes, policy

from meetingroom.lib.text import decode, remark_on
from rooms.documents.converters.conversion import Conversion, unread
from rooms.documents.converters.markup import as_markdown, parsed

AS_SHOWN = "It was read as a page, with no style sheet or script applied. For its source, name it .txt."


def convert(data: bytes) -> Conversion:
    if not data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"multipart/related" in data[:4000]:
        parts = message_from_bytes(data, policy=policy.default).walk()
        data = next(each.get_payload(decode=True) for each in parts if each.get_content_type() == "text/html")  # type: ignore[assignment]
    html, encoding = decode(data)
    text = as_markdown(page := parsed(html))
    pictures, frames = len(page(["img", "svg", "canvas", "video"])), len(page(["iframe", "frame", "embed", "object"]))
    remarks = [AS_SHOWN, remark_on(encoding), unread(pictures, "picture"), unread(frames, "embedded page")]
    return Conversion([text], remarks)
