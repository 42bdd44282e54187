"""Django's ASGI handler, with each request's middleware and view in one call on a standing thread.

The stock one starts a thread and opens a connection for each request, and returns to the event loop twice for each
middleware. On a loop that is busy with streams, those turns add up to a fifth of a second.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponseBase

THREADS = 10


class Handler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        threads = ThreadPoolExecutor(THREADS, thread_name_prefix="views")
        self._respond_on_a_thread = sync_to_async(self._respond, thread_sensitive=False, executor=threads)

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        await self.handle(scope, receive, send)

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        if request.method in ("GET", "HEAD"):  # if its client leaves while it is queued, it is dropped
            return await self._respond_on_a_thread(request)
        responding = asyncio.create_task(self._respond_on_a_thread(request))
        try:
            return await asyncio.shield(responding)
        except asyncio.CancelledError:  # the client has left, and Django would close the body under the view
            await asyncio.wait([responding])
            raise

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        try:
            return self.get_response(request)
        finally:
            close_old_connections()
