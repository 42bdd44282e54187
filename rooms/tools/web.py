"""The tool with which a seat reads a public web page."""

import asyncio
from typing import Annotated

import aiohttp
from pydantic import Field, HttpUrl

from meetingroom.accounts.models import User
from meetingroom.lib.db.threads import in_database_retrying
from meetingroom.lib.errors import Forbidden, Invalid
from meetingroom.lib.outbound import NotPublic, public_client
from meetingroom.lib.text import decode
from rooms.documents.convert import html_as_text
from rooms.models import Defaults
from rooms.tools.registry import Desk, lines_that_fit, tool_with

SECONDS, MOST_BYTES, MOST_REDIRECTS = 20, 1024 * 1024, 5
LONGEST_LINE = 1000
TURNED_OFF = "fetch_url is turned off. An admin can allow it under Admin, Defaults."


def _why_not(_: User | None) -> str:
    return "" if Defaults.current().allow_fetch_url else TURNED_OFF


@tool_with(reach="Public web pages.", why_not=_why_not)
async def fetch_url(
    desk: Desk, url: HttpUrl, start: Annotated[int, Field(ge=1, description="The first line.")] = 1
) -> str:
    """Reads a public web page as text."""
    if not (await in_database_retrying(Defaults.current)).allow_fetch_url:
        raise Forbidden(TURNED_OFF)
    data, content_type = await _download(str(url))
    lines = await asyncio.to_thread(_lines, data, content_type)
    shown = lines_that_fit([f"{number}| {line}" for number, line in enumerate(lines, 1) if number >= start], desk)
    rest = f"No more fits. Go on from start={start + len(shown)}." if start + len(shown) <= len(lines) else ""
    cut = "Only the page's first megabyte was read." if len(data) > MOST_BYTES else ""
    return "\n".join([*shown, rest or cut]).strip() or "There is no text there."


async def _download(url: str) -> tuple[bytes, str]:
    try:
        async with public_client(SECONDS) as client, client.get(url, max_redirects=MOST_REDIRECTS) as response:
            if not response.ok:
                raise Invalid(f"The page answered HTTP {response.status}.")
            if not (response.content_type.startswith("text/") or response.content_type.endswith(("json", "xml"))):
                raise Invalid(f"The page is {response.content_type}, not text.")
            data = b""
            while len(data) <= MOST_BYTES and (more := await response.content.read(MOST_BYTES)):
                data += more
            return data, response.content_type
    except NotPublic:
        raise Forbidden("That address is not on the public internet.") from None
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise Invalid(f"The page could not be fetched ({type(error).__name__}).") from None


def _lines(data: bytes, content_type: str) -> list[str]:
    text = decode(data)[0].replace("\0", "")
    try:
        lines = (html_as_text(text) if "html" in content_type else text).splitlines()
    except RecursionError:
        raise Invalid("The page is nested too deeply to be read.") from None
    return [line[at : at + LONGEST_LINE] for line in lines for at in range(0, len(line), LONGEST_LINE)]
