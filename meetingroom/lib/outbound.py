"""HTTP to an address that a model or a member named. It reaches only the public internet."""

import socket
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import aiohttp

_NAT64 = IPv6Network("64:ff9b::/96")


class NotPublic(Exception):
    """The address is not on the public internet.

    It is no `OSError`, or the client would take it for a failed connection and try the host's next address.
    """


def public_client(seconds: float) -> aiohttp.ClientSession:
    """Returns an HTTP client that connects only to public addresses, and uses no proxy.

    The check is on each socket, so it covers redirects, and a name whose address changes.
    """
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=_checked_socket, happy_eyeballs_delay=None),
        timeout=aiohttp.ClientTimeout(total=seconds),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


def is_public(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:  # such as 127.1, which the system would still connect to
        return False
    if isinstance(address, IPv6Address):
        if address.is_site_local:
            return False
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = carried or address.ipv4_mapped or address.sixtofour or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _checked_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = target
    if not is_public(str(address[0])):
        raise NotPublic
    return socket.socket(family, kind, protocol)
