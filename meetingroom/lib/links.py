import socket
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def absolute_url(request: HttpRequest, path: str = "") -> str:
    """A link that works for others too: on the public address, if there is one."""
    return (settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}") + path


def better_address(request: HttpRequest) -> str:
    """One to suggest, if the links that it gives work on this computer only."""
    address = urlsplit(absolute_url(request))
    return f"{socket.gethostname().lower()}:{address.port or 8765}" if address.hostname in LOOPBACK_NAMES else ""
