"""HTTP clients. Each session has its own, since one pool shared by many streams slows them all.

No connection is used twice. One that the server has just closed would be counted as a call that was cut off.
"""

from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

import aiohttp
from aiohttp.connector import Connection

from meetingroom.lib.network import client_settings, proxy_for, ssl_context

if TYPE_CHECKING:
    import aiohttp_socks
    import httpx2

# There is no read timeout: keep-alives would reset it. The deadlines are on tokens.
CONNECT_SECONDS = 15


class SocksError(aiohttp.ClientConnectionError):
    """No connection was made through a SOCKS proxy."""


class Connections(AsyncExitStack[None]):
    """The HTTP clients with which a wire protocol makes its requests. Each opens on first use, and closes on exit."""

    def __init__(self) -> None:
        super().__init__()
        self._for_sdks: dict[str | None, httpx2.AsyncClient] = {}  # by proxy

    @cached_property
    def http(self) -> aiohttp.ClientSession:
        """The aiohttp client. Pass `proxy=http_proxy_for(url)` with each request."""
        client = aiohttp.ClientSession(
            connector=_Connector(),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self.push_async_callback(client.close)
        return client

    def for_sdks(self, url: str) -> "httpx2.AsyncClient":
        """Returns the httpx2 client to give to a vendor's SDK, set up for that URL's proxy."""
        import httpx2

        settings = client_settings(url)
        if (proxy := settings["proxy"]) not in self._for_sdks:
            client = self._for_sdks[proxy] = httpx2.AsyncClient(
                timeout=(CONNECT_SECONDS, None, None, None),
                limits=httpx2.Limits(max_keepalive_connections=0),
                **settings,
            )
            self.push_async_callback(client.aclose)
        return self._for_sdks[proxy]


def http_proxy_for(url: str) -> str | None:
    proxy = proxy_for(url)
    return proxy if proxy and proxy.startswith("http") else None


class _Connector(aiohttp.TCPConnector):
    """Adds SOCKS proxies, which aiohttp takes only as a connector of their own, and not with each request."""

    def __init__(self) -> None:
        super().__init__(force_close=True)
        self._socks: dict[str, aiohttp_socks.ProxyConnector] = {}

    async def connect(self, req: aiohttp.ClientRequest, traces: Any, timeout: aiohttp.ClientTimeout) -> Connection:  # noqa: ASYNC109
        if req.is_ssl() or req.proxy:  # a command that calls only a local model is spared the certificates
            self._ssl = ssl_context()
        proxy = None if req.proxy else proxy_for(str(req.url))
        if proxy is None:
            return await super().connect(req, traces, timeout)
        import aiohttp_socks

        if proxy not in self._socks:
            self._socks[proxy] = aiohttp_socks.ProxyConnector.from_url(
                proxy, rdns=True, ssl=ssl_context(), force_close=True
            )
        try:
            return await self._socks[proxy].connect(req, traces, timeout)
        except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, EOFError, OSError) as error:
            raise SocksError(str(error) or type(error).__name__) from None

    async def close(self, **options: Any) -> None:
        for connector in self._socks.values():
            await connector.close()
        await super().close(**options)
