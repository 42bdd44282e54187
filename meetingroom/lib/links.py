"""Builds links to this server that work for other people too."""

import socket
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

from meetingroom.lib.network import LOOPBACK_NAMES


def absolute_url(request: HttpRequest, path: str = "") -> str:
    """A link that works for others too: on the public address, if there is one."""
    return (settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}") + path


def command_for_colleagues(request: HttpRequest) -> str:
    """Returns the command that restarts the server for the network, or "" if its links already work for others."""
    address = urlsplit(absolute_url(request))
    port, target = address.port or 8765, "run-cluster" if settings.REDIS_URL else "run"
    url = f"http://{socket.gethostname().lower()}:{port}"
    command = f'MEETINGROOM_URL={url} make {target} ARGS="--host 0.0.0.0 --port {port}"'
    return command if address.hostname in LOOPBACK_NAMES else ""
