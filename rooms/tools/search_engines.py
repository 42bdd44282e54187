"""Asks a search engine: SearXNG, Brave Search or Tavily."""

import html
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
from cryptography.fernet import InvalidToken
from pydantic import HttpUrl

from meetingroom.lib.errors import Invalid
from meetingroom.lib.secrets import decrypt
from personas.providers.connections import Connections, http_proxy_for
from rooms.models import SearchEngine

Kind = SearchEngine.Kind

SECONDS, MOST_BYTES, MOST_HITS = 20, 2 * 1024 * 1024, 8
LONGEST_TITLE, LONGEST_EXCERPT, LONGEST_ERROR = 200, 600, 300
HOSTED_AT: dict[str, str] = {Kind.BRAVE: "https://api.search.brave.com", Kind.TAVILY: "https://api.tavily.com"}


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    excerpt: str


def key_of(engine: SearchEngine) -> str:
    try:
        key = engine.encrypted_key and decrypt(engine.encrypted_key)
    except InvalidToken:
        raise Invalid(
            f"The key of {engine} was stored under another secret key. An admin must enter it again."
        ) from None
    if not key and engine.kind in HOSTED_AT:  # as after a restore without keys
        raise Invalid(f"{engine} has no key. An admin must enter one.")
    return key


async def search(engine: SearchEngine, query: str) -> list[Hit]:
    """Returns the best results, or raises `Invalid`. Neither holds the key, even if the engine repeats it."""
    key = key_of(engine)
    status, body = await _send(engine, _request(engine, key, query))
    body = body.replace(key, "[hidden]") if key else body
    if status != 200:
        raise Invalid(f"{engine} answered HTTP {status}. {_advice(engine, status) or _plain(body, LONGEST_ERROR)}")
    try:
        answer = json.loads(body)
        # Brave leaves `web` out when nothing matches.
        results = (answer.get("web") or {"results": []} if engine.kind == Kind.BRAVE else answer)["results"]
        hits = [hit for result in results[:100] if (hit := _hit(result))]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Invalid(f"The answer is not that of {engine}. An admin should check its base URL.") from None
    if not hits and (silent := answer.get("unresponsive_engines")):
        raise Invalid(f"{engine} got no answer from its own sources: {_plain(str(silent), LONGEST_ERROR)}")
    return hits[:MOST_HITS]


def _request(engine: SearchEngine, key: str, query: str) -> dict[str, Any]:
    base = (engine.base_url or HOSTED_AT.get(engine.kind, "")).rstrip("/")
    if engine.kind == Kind.BRAVE:
        return {
            "method": "GET",
            "url": f"{base}/res/v1/web/search",
            "params": {"q": query, "count": MOST_HITS},
            "headers": {"Accept": "application/json", "X-Subscription-Token": key},
        }
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    request = {"url": f"{base.removesuffix('/search')}/search", "headers": headers}
    if engine.kind == Kind.TAVILY:
        return {**request, "method": "POST", "json": {"query": query, "max_results": MOST_HITS}}
    # A word that begins so is an order to SearXNG, such as to ask a source that its operator has turned off.
    words = (word.lstrip("!?:<") for word in query.split())
    return {**request, "method": "GET", "params": {"q": " ".join(words), "format": "json"}}


async def _send(engine: SearchEngine, request: dict[str, Any]) -> tuple[int, str]:
    """Follows no redirect, which would take the key along. An admin named the address, so it may be a private one."""
    options: dict[str, Any] = {"proxy": http_proxy_for(request["url"]), "timeout": aiohttp.ClientTimeout(SECONDS)}
    try:
        async with (
            Connections() as connections,
            connections.http.request(**request, **options, allow_redirects=False) as response,
        ):
            data = bytearray()
            async for more in response.content.iter_any():
                data += more
                if len(data) > MOST_BYTES:
                    raise Invalid(f"The answer of {engine} is too large.")
            return response.status, data.decode(errors="replace")
    except TimeoutError:
        raise Invalid(f"{engine} gave no answer within {SECONDS:g} s.") from None
    except (aiohttp.ClientError, ValueError) as error:  # their words may hold a header, or the proxy's password
        raise Invalid(f"{engine} could not be reached ({type(error).__name__}).") from None


def _advice(engine: SearchEngine, status: int) -> str:
    if status == 403 and engine.kind == Kind.SEARXNG:
        return "Its settings.yml must have json under search.formats."
    if status in (401, 403):
        return "An admin should check its key."
    return "An admin should give the address that it has moved to." if 300 <= status < 400 else ""


def _hit(result: dict[str, Any]) -> Hit | None:
    with suppress(ValueError):  # such as a magnet link
        url = str(HttpUrl(result.get("url") or ""))
        excerpt = result.get("content") or result.get("description") or ""
        return Hit(_plain(result.get("title") or "", LONGEST_TITLE), url, _plain(excerpt, LONGEST_EXCERPT))
    return None


def _plain(text: str, longest: int) -> str:
    """Returns the text on one line, without the tags by which engines mark the words that match."""
    line = " ".join(html.unescape(re.sub(r"</?(?:strong|b|em)>", "", text[: longest * 4])).split())
    return line[:longest] + "…" * (len(line) > longest)
