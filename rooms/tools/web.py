"""The tool with which a seat reads a public web page."""

import asyncio
from contextlib import suppress
from typing import Annotated
from urllib.parse import urljoin

import aiohttp
from pydantic import Field, HttpUrl

from meetingroom.accounts.models import User
from meetingroom.lib.db.threads import in_database_retrying, in_slow_thread
from meetingroom.lib.errors import Forbidden, Invalid
from meetingroom.lib.outbound import NotPublic, public_client
from meetingroom.lib.text import decode, remark_on
from rooms.models import Defaults
from rooms.tools.addresses import as_sent, may_open
from rooms.tools.registry import Desk, Output, lines_that_fit, tool_with

SECONDS, MOST_BYTES, MOST_REDIRECTS = 20, 1024 * 1024, 5
LONGEST_LINE, LONGEST_LABEL, MOST_LINKS = 1000, 80, 200
TURNED_OFF = "fetch_url is turned off. An admin can allow it under Admin, Defaults."
NOT_GIVEN = (
    "This room has files or outside tools, so fetch_url opens only an address that a person wrote here, or that a "
    "search or a fetched page returned. Give one of those, unchanged."
)
REACH = (
    "Public web pages. In a room with files or outside tools, only those at an address that a person wrote, or that a "
    "search or a page returned."
)


def _why_not(_: User | None) -> str:
    return "" if Defaults.current().allow_fetch_url else TURNED_OFF


@tool_with(reach=REACH, why_not=_why_not)
async def fetch_url(
    desk: Desk, url: HttpUrl, start: Annotated[int, Field(ge=1, description="The first line.")] = 1
) -> Output:
    """Reads a public web page as text. Its links are listed at the end."""
    if not (await in_database_retrying(Defaults.current)).allow_fetch_url:
        raise Forbidden(TURNED_OFF)
    if not await in_slow_thread(may_open, desk.session, address := as_sent(str(url))):
        raise Forbidden(NOT_GIVEN)
    data, content_type, reached = await _download(address)
    lines = await asyncio.to_thread(_lines, data, content_type, reached)
    shown = lines_that_fit([f"{number}| {line}" for number, line in enumerate(lines, 1) if number >= start], desk)
    rest = f"No more fits. Go on from start={start + len(shown)}." if start + len(shown) <= len(lines) else ""
    cut = "Only the page's first megabyte was read." if len(data) > MOST_BYTES else ""
    return Output("\n".join([*shown, rest or cut]).strip() or "There is no text there.", source=address)


async def _download(url: str) -> tuple[bytes, str, str]:
    """Returns the page, its type, and the address that its redirects led to."""
    try:
        async with public_client(SECONDS) as client, client.get(url, max_redirects=MOST_REDIRECTS) as response:
            if not response.ok:
                raise Invalid(f"The page answered HTTP {response.status}.")
            if not (response.content_type.startswith("text/") or response.content_type.endswith(("json", "xml"))):
                raise Invalid(f"The page is {response.content_type}, not text.")
            data = b""
            while len(data) <= MOST_BYTES and (more := await response.content.read(MOST_BYTES)):
                data += more
            return data, response.content_type, str(response.url)
    except NotPublic:
        raise Forbidden("That address is not on the public internet.") from None
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise Invalid(f"The page could not be fetched ({type(error).__name__}).") from None


def _lines(data: bytes, content_type: str, address: str) -> list[str]:
    from rooms.documents.converters.markup import as_markdown

    text, encoding = decode(data)
    text = text.replace("\0", "")
    try:
        lines = (
            [*as_markdown(text).splitlines(), *_links(text, address)] if "html" in content_type else text.splitlines()
        )
    except RecursionError:
        raise Invalid("The page is nested too deeply to be read.") from None
    lines += [f"({remark})" for remark in [remark_on(encoding)] if remark]
    return [line[at : at + LONGEST_LINE] for line in lines for at in range(0, len(line), LONGEST_LINE)]


def _links(html: str, address: str) -> list[str]:
    """Lists a page's links apart from its text, where they would break quotes."""
    from bs4 import BeautifulSoup
    from bs4.filter import SoupStrainer

    labels: dict[str, str] = {}
    for link in BeautifulSoup(html, "html.parser", parse_only=SoupStrainer("a"))("a", href=True, limit=MOST_LINKS * 5):
        with suppress(ValueError):
            target = as_sent(urljoin(address, str(link["href"])))
            if target not in ("", as_sent(address)) and len(target) < LONGEST_LINE - LONGEST_LABEL - 3:
                labels.setdefault(target, " ".join(next(link.stripped_strings, "").split())[:LONGEST_LABEL])
    lines = [f"{label} <{target}>".strip() for target, label in labels.items()]
    heading = "The page's links:" if len(lines) <= MOST_LINKS else f"The page's first {MOST_LINKS} links:"
    return [heading, *lines[:MOST_LINKS]] if lines else []
