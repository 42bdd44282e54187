import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "meetingroom.settings")
views = get_asgi_application()

# These import models, which needs the line above to have run.
from rooms.live.sse import event_stream  # noqa: E402
from rooms.live.websocket import refuse_socket, watch_socket  # noqa: E402


def _route(pattern: str, matched: Any, otherwise: Any) -> URLRouter:
    return URLRouter([path(pattern, matched), re_path("", otherwise)])


application = ProtocolTypeRouter(
    {
        "http": _route("api/v1/sessions/<session_id>/stream", event_stream, views),
        "websocket": _route("ws/sessions/<session_id>/", watch_socket, refuse_socket),
    }
)
