"""The proxy and the trusted certificates for outgoing HTTP, as the environment sets them."""

import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from meetingroom.lib.errors import Invalid

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")  # which a proxy cannot reach
# `socks` is how desktops write it. Either way the proxy looks the name up, since often only it can.
_SCHEMES = {"http": "http", "https": "https", "socks": "socks5", "socks5": "socks5", "socks5h": "socks5"}


def proxy_for(url: str) -> str | None:
    """Returns the environment's proxy for a URL, if any, by one rule for every HTTP client.

    aiohttp's own would also send credentials from .netrc.
    """
    if (parts := urlsplit(url)).hostname in LOOPBACK_NAMES:
        return None
    proxies = getproxies()
    variable = parts.scheme if proxies.get(parts.scheme) else "all"
    if not (proxy := proxies.get(variable, "").strip()):
        return None
    if proxy_bypass(parts.netloc) or _is_in_a_range(parts.hostname or "", proxies.get("no", "")):
        return None
    scheme, _, rest = proxy.partition("://") if "://" in proxy else ("http", "", proxy)
    with suppress(ValueError, KeyError):
        address = urlsplit(f"{_SCHEMES[scheme.lower()]}://{rest.rstrip('/')}")
        lacks_a_port = address.port is None and address.scheme == "socks5"
        if address.hostname:
            return address.geturl() + ":1080" * lacks_a_port
    # Its value is not repeated, since it may hold a password.
    raise Invalid(f"{variable.upper()}_PROXY is not an address such as http://host:3128 or socks5://host:1080.")


@cache
def ssl_context() -> ssl.SSLContext:
    """Returns a TLS context that trusts the system's store, unless SSL_CERT_FILE or SSL_CERT_DIR names another.

    It is slow enough to make to be worth sharing.
    """
    import httpx2

    return httpx2.create_ssl_context()


def client_settings(url: str) -> dict[str, Any]:
    """Returns the TLS and proxy arguments for a client of httpx or httpx2 that calls this address."""
    return {"verify": ssl_context(), "proxy": proxy_for(url), "trust_env": False}


def _is_in_a_range(host: str, no_proxy: str) -> bool:
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return False
