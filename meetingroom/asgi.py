"""The ASGI application: streams, WebSockets, MCP, chat and metrics, in front of static files and Django's views."""

import os
from functools import partial
from itertools import starmap
from typing import Any

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.contrib.staticfiles import finders
from django.urls import path, re_path
from servestatic import ServeStaticASGI

from meetingroom.lib.handler import Handler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "meetingroom.settings")
django.setup(set_prefix=False)

# These import models, which needs the line above to have run.
from artifacts.mirror.stream import mirror_stream  # noqa: E402
from meetingroom.metrics.endpoint import metrics  # noqa: E402
from meetingroom.pages.health import healthz  # noqa: E402
from rooms.chat.endpoint import chat_endpoint  # noqa: E402
from rooms.live.sse import event_stream  # noqa: E402
from rooms.live.websocket import refuse_socket, watch_socket  # noqa: E402
from rooms.mcp.endpoint import mcp_endpoint  # noqa: E402
from rooms.pages.changes import page_changes  # noqa: E402


def _routes(matched: dict[str, Any], otherwise: Any) -> URLRouter:
    return URLRouter([*starmap(path, matched.items()), re_path("", otherwise)])


def _with_static_files(views: Any) -> Any:
    """Serves static files straight from the apps' folders, so there is no collectstatic step."""
    files = ServeStaticASGI(views)
    folders = dict.fromkeys(storage.location for finder in finders.get_finders() for _, storage in finder.list([]))
    for folder in reversed(folders):  # the first to have a file wins, as in Django
        files.add_files(folder, settings.STATIC_URL)
    return files


_streams: dict[str, Any] = {"healthz": healthz, "mirror/<session_id>/stream": mirror_stream}
_sockets = {}
if not settings.MIRROR_ONLY:
    _streams |= {"api/v1/sessions/<session_id>/stream": event_stream, "mcp": mcp_endpoint, "mcp/": mcp_endpoint}
    _streams |= {"v1/<path:path>": chat_endpoint, "metrics": metrics}
    _sockets["ws/sessions/<session_id>/"] = partial(watch_socket, changes=page_changes)

application = ProtocolTypeRouter(
    {"http": _routes(_streams, _with_static_files(Handler())), "websocket": _routes(_sockets, refuse_socket)}
)
