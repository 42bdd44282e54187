"""Daphne, with the engine on its event loop. Daphne sends no lifespan events, so they are started together here."""

import asyncio
import logging
from collections.abc import Callable
from functools import partialmethod
from threading import Thread
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.http_protocol import WebRequest
from daphne.server import Server, twisted_loop  # installs Twisted's reactor, so it comes before Twisted's imports
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from twisted.internet import reactor
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from artifacts.jobs import job_due
from artifacts.runner import JobRunner
from meetingroom.asgi import application
from meetingroom.housekeeping import tidy_up_daily, watch_the_disk
from meetingroom.lib.tasks import until_one_ends
from meetingroom.lib.transport import EagerTransport
from meetingroom.metrics.storing import store_counts_regularly
from personas.providers import local
from rooms.documents.credentials import scanner
from rooms.engine.sweep import Engine
from rooms.signals import work_due

WARM_UP_AFTER = 2  # seconds, which leaves the CPU to the first pages
logger = logging.getLogger(__name__)


class CannotListen(Exception):
    pass


class _Socket(WebSocketProtocol):  # type: ignore[misc]
    def sendData(self, data: bytes, sync: bool = False, chopsize: int | None = None) -> None:
        """Writes directly. Autobahn would also colour a debug line that is never shown, a fifth of a frame's cost."""
        self.transport.write(data)


class _Server(Server):  # type: ignore[misc]
    listen_failure = ""

    def listen_success(self, port: Any) -> None:
        port.transport, self.ws_factory.protocol = EagerTransport, _Socket
        super().listen_success(port)

    def listen_error(self, failure: Failure) -> None:
        self.listen_failure = failure.getErrorMessage()
        self.stop()


def run_server(host: str, port: int, *, on_listening: Callable[[int], None]) -> None:
    def start_engine() -> None:
        engine = twisted_loop.create_task(_engine())
        engine.add_done_callback(stop_if_crashed)

        def hand_sessions_back() -> Deferred[Any]:
            engine.cancel()
            return Deferred.fromFuture(asyncio.gather(engine, return_exceptions=True))

        reactor.addSystemEventTrigger("before", "shutdown", hand_sessions_back)  # type: ignore[arg-type]
        on_listening(server.listening_addresses[0][1])
        if not settings.MIRROR_ONLY:
            # Or the first person to attach a file would wait for the rules. No daemon, so an exit cannot tear it.
            twisted_loop.call_later(WARM_UP_AFTER, Thread(target=scanner, name="scanner").start)

    def stop_if_crashed(engine: asyncio.Task[None]) -> None:
        if not engine.cancelled():
            logger.critical("The engine crashed, so the server stops.", exc_info=engine.exception())
            server.stop()

    # Twisted would parse each upload too, on the loop, for seconds, and for nothing.
    WebRequest.__init__ = partialmethod(WebRequest.__init__, parsePOSTFormSubmission=False)
    endpoints = build_endpoint_description_strings(host, port)
    server = _Server(application, endpoints, ready_callable=start_engine, request_buffer_size=256 * 1024)
    try:
        server.run()
    finally:
        local.stop()
    if server.listen_failure:
        raise CannotListen(server.listen_failure)


async def _engine() -> None:
    if settings.MIRROR_ONLY:
        await asyncio.Future()
    elif settings.REDIS_URL:
        await until_one_ends(_offer_sessions(), watch_the_disk(), store_counts_regularly())
    else:
        await until_one_ends(
            Engine().run(), JobRunner().run(), tidy_up_daily(), watch_the_disk(), store_counts_regularly()
        )


async def _offer_sessions() -> None:
    from meetingroom.celery import offer_if_running, offer_jobs

    work_due.connect(offer_if_running)
    job_due.connect(offer_jobs)
    await asyncio.Future()
