"""HTTP clients. Each session has its own, since one pool shared by many streams slows them all."""

import ssl
from contextlib import AsyncExitStack
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx

if TYPE_CHECKING:
    import httpx2

# There is no read timeout: keep-alives would reset it. The deadlines are on tokens.
CONNECT_SECONDS = 15
_THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")


class Connections(AsyncExitStack[None]):
    @cached_property
    def http(self) -> aiohttp.ClientSession:
        client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=_ssl_context()),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self.push_async_callback(client.close)
        return client

    @cached_property
    def for_sdks(self) -> "httpx2.AsyncClient":
        import httpx2

        client = httpx2.AsyncClient(
            verify=_ssl_context(),
            timeout=(CONNECT_SECONDS, None, None, None),
            mounts=dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"]),  # as in `proxy_for`
        )
        self.push_async_callback(client.aclose)
        return client


def proxy_for(url: str) -> str | None:
    """The environment's. aiohttp's own way to read it would also send credentials from .netrc."""
    parts = urlsplit(url)
    if parts.hostname in _THIS_COMPUTER or proxy_bypass(parts.netloc):  # a proxy cannot reach this computer
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow enough to be worth sharing
