"""HTTP clients. Each session has its own, since one pool shared by many streams slows them all."""

import ssl
from contextlib import AsyncExitStack
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import httpx

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 15


class Connections(AsyncExitStack[None]):
    @cached_property
    def http(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(**_options())
        self.push_async_callback(client.aclose)
        return client

    @cached_property
    def for_sdks(self) -> "httpx2.AsyncClient":
        import httpx2

        client = httpx2.AsyncClient(**_options())
        self.push_async_callback(client.aclose)
        return client


def _options() -> dict[str, Any]:
    return {
        "verify": _ssl_context(),
        # No read timeout: keep-alives would reset it. The deadlines are on tokens.
        "timeout": (CONNECT_SECONDS, None, None, None),
        # A proxy from the environment cannot reach a server on this computer.
        "mounts": dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"]),
    }


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow enough to be worth sharing
