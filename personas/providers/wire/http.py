"""HTTP helpers for wire protocols, which fetch JSON whole, as server-sent events, or a line at a time."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

from aiohttp import (
    ClientConnectorError,
    ClientError,
    ClientHttpProxyError,
    ClientResponse,
    ClientSession,
    ConnectionTimeoutError,
    InvalidURL,
)

from meetingroom.lib.network import proxy_for
from personas.providers.connections import SocksError, http_proxy_for
from personas.providers.diagnosis import PROXY_REFUSED, diagnose, sentence, without_secrets
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Endpoint

LONGEST_VALUE = 8 * 1024 * 1024
FEW_STREAMS, REST_PER_STREAM, LONGEST_REST = 20, 0.002, 0.4

_NOT_SENT = (ClientConnectorError, ConnectionTimeoutError, ClientHttpProxyError, SocksError, InvalidURL)
_streams: WeakSet["_Reader"] = WeakSet()


def address(base_url: str, path: str, *, without: tuple[str, ...] = ()) -> str:
    """Joins a base URL and a path.

    `without` names endings that people paste with a base URL but that are no part of it.
    """
    base = urlsplit(base_url)
    root = base.path.rstrip("/")
    for ending in without:
        root = root.removesuffix(ending)
    return base._replace(path=root + path).geturl()


def headers_for(endpoint: Endpoint, **usual: str) -> dict[str, str]:
    """Returns `usual` with the key, and the admin's further headers, which replace any of the same name."""
    if endpoint.api_key and endpoint.is_at("azure.com"):
        usual["api-key"] = endpoint.api_key
    elif endpoint.api_key:
        usual["Authorization"] = f"Bearer {endpoint.api_key}"
    given = {name.lower() for name in endpoint.headers}
    headers = {name: value for name, value in usual.items() if name.lower() not in given} | dict(endpoint.headers)
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            what = f"header {name}" if name in endpoint.headers else "key"
            problem = f"The {what} of {endpoint.name} holds a character that cannot be sent."
            raise ProviderError(Fault.PERMANENT, problem, remedy="Copy it again.")
    return headers


def unreachable(endpoint: Endpoint, error: BaseException, *, was_sent: bool) -> ProviderError:
    """Turns a connection failure into a `ProviderError` with a remedy."""
    cause = sentence(without_secrets(endpoint, str(error)) or type(error).__name__)
    if isinstance(error, ClientConnectorError) and isinstance(error.os_error, ConnectionRefusedError):
        cause = "Nothing is listening there."  # the commonest, which aiohttp puts in its own terms
    elif isinstance(error, ClientHttpProxyError):
        cause = f"{error.status} {error.message}."  # the rest is the proxy's address, with its password
    fault, way = Fault.TRANSIENT, ""
    remedy = f"Check that it answers at {endpoint.base_url.partition('?')[0]}."
    if not was_sent and (proxy := proxy_for(endpoint.base_url)):
        way, remedy = f" through the proxy {urlsplit(proxy).hostname}", f"{remedy} {PROXY_REFUSED}"
        fault = Fault.PERMANENT if re.search(r"\b40[37]\b|authenticat|password", cause, re.IGNORECASE) else fault
    if re.search(r"certificate.verify.failed|CertVerif", cause, re.IGNORECASE):
        fault, remedy = (
            Fault.PERMANENT,
            "Add its authority to this computer's certificates, or name it in SSL_CERT_FILE.",
        )
    problem = f"The connection to {endpoint.name}{way} failed: {cause}"
    return ProviderError(fault, problem, remedy=remedy, cut_off=was_sent)


def count(value: object) -> int:
    """Returns a token count from a field that may hold anything, or 0 if it holds none."""
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0


async def fetch(http: ClientSession, endpoint: Endpoint, url: str, body: object = None, **headers: str) -> Any:
    """Returns the JSON of a GET, or of a POST if there is a body. Raises `ProviderError` if it fails."""
    async with _request(http, endpoint, url, body, headers) as response:
        return _parsed(endpoint, await response.text(errors="replace"))


async def stream(
    http: ClientSession, endpoint: Endpoint, url: str, body: object
) -> AsyncGenerator[Iterator[Any], None]:
    """Posts `body`, and yields an iterator of JSON values for each read of the response.

    It parses events itself, since a standard reader would drop the errors that are not sent as one.
    """
    reader = _Reader(endpoint)
    async with _request(http, endpoint, url, body, {}) as response:
        _streams.add(reader)
        async for chunk in response.content.iter_any():
            yield reader.values_in(chunk)
            if reader.done:
                return
            if len(_streams) > FEW_STREAMS:
                await _pause_reading(response)
        yield reader.last_values()


async def _pause_reading(response: ClientResponse) -> None:
    """Lets a few tokens gather in the socket, since for a busy process waking for one costs more than reading it."""
    if transport := response.connection and response.connection.transport:
        transport.pause_reading()
        await asyncio.sleep(min(len(_streams) * REST_PER_STREAM, LONGEST_REST))
        transport.resume_reading()


@asynccontextmanager
async def _request(
    http: ClientSession, endpoint: Endpoint, url: str, body: object, headers: dict[str, str]
) -> AsyncIterator[ClientResponse]:
    method, headers = "POST" if body else "GET", headers_for(endpoint, **headers)
    try:
        # A redirect is not followed, since the key must go to no other address.
        async with http.request(
            method, url, json=body, headers=headers, proxy=http_proxy_for(url), allow_redirects=False
        ) as response:
            if response.status >= 300:
                raise diagnose(endpoint, await response.text(errors="replace"), response.status, response.headers)
            yield response
    except ClientError as error:
        raise unreachable(endpoint, error, was_sent=not isinstance(error, _NOT_SENT)) from None


class _Reader:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._rest = b""  # of a line
        self._pending = ""  # of a value
        self.done = False

    def values_in(self, chunk: bytes) -> Iterator[Any]:
        # Split as bytes, on CR and LF only: text would also split on U+2028, which JSON may hold.
        *lines, self._rest = (self._rest + chunk).replace(b"\r", b"\n").split(b"\n")
        for raw in filter(None, lines):
            line = raw.decode(errors="replace")
            if line.startswith("error:"):
                raise diagnose(self._endpoint, line.removeprefix("error:"))
            if line.startswith((":", "event:", "id:", "retry:")):
                continue
            text = self._pending = (self._pending + line.removeprefix("data:").strip()).removeprefix("null")
            if text == "[DONE]":
                self.done = True
                return
            if text.endswith(("}", "]")):
                try:
                    value, self._pending = json.loads(text), ""
                except (ValueError, RecursionError):
                    continue  # the value goes on in the next line
                yield value
        if len(self._rest) + len(self._pending) > LONGEST_VALUE:
            raise ProviderError(
                Fault.PERMANENT, f"{self._endpoint.name} sent megabytes without a whole JSON value.", cut_off=True
            )

    def last_values(self) -> Iterator[Any]:
        yield from self.values_in(b"\n")
        # What begins with a brace is a chunk, and the stream broke off in it.
        if self._pending and not self.done and not self._pending.startswith("{"):
            yield _parsed(self._endpoint, self._pending)


def _parsed(endpoint: Endpoint, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        said = diagnose(endpoint, text).message
        raise ProviderError(Fault.PERMANENT, said, remedy="That is not JSON. Check the provider's base URL.") from None
