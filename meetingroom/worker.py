"""A Celery worker. Its tasks hand sessions to one event loop and return, so a few threads carry hundreds of them."""

import asyncio
import logging
import os
import signal
import socket
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from celery import signals
from celery.beat import Scheduler, Service
from celery.exceptions import SecurityWarning
from celery.worker.control import inspect_command
from django.db import connection

from artifacts.runner import JobRunner
from meetingroom import housekeeping
from meetingroom.accounts.models import Installation
from meetingroom.celery import ADVANCE, RUN_JOBS, TIDY_UP, app, offer
from meetingroom.lib.secrets import fingerprint
from meetingroom.lib.tasks import cancel_all, until_one_ends
from meetingroom.metrics.storing import store_counts_regularly
from personas.providers import local
from rooms.engine.sweep import Engine

THREADS = 4
logger = logging.getLogger(__name__)


def run_worker(*, beat: bool, on_ready: Callable[[str], None]) -> bool:
    """Runs until it is told to stop. False if it crashed instead."""
    name = f"worker-{os.getpid()}@{socket.gethostname()}"
    database = str(Installation.objects.get())
    connection.close()
    loop, engine, job_runner = asyncio.new_event_loop(), Engine(offer), JobRunner()
    upkeep = (housekeeping.watch_the_disk(), store_counts_regularly())
    running = loop.create_task(until_one_ends(engine.run(), job_runner.run(), *upkeep))

    @app.task(name=ADVANCE)
    def advance(session_id: str) -> None:
        loop.call_soon_threadsafe(engine.take, UUID(session_id))

    @app.task(name=RUN_JOBS)
    def run_jobs() -> None:
        loop.call_soon_threadsafe(job_runner.wake)

    @app.task(name=TIDY_UP)
    def tidy_up() -> None:
        try:
            housekeeping.tidy_up()
        finally:
            connection.close()

    @inspect_command()
    def describe(_state: object) -> dict[str, Any]:
        """Reports this worker's state to `meetingroom doctor`."""
        return {"beat": beat, "database": database, "secret": fingerprint(), "sessions": engine.load}

    def run_engine() -> None:
        try:
            loop.run_until_complete(running)
        except asyncio.CancelledError:
            pass
        except Exception:
            logger.critical("The engine crashed, so the worker stops.", exc_info=True)
            signal.raise_signal(signal.SIGTERM)
        loop.run_until_complete(cancel_all(asyncio.all_tasks(loop)))

    def hand_sessions_back(**_: object) -> None:
        loop.call_soon_threadsafe(lambda: running.cancelling() or running.cancel())

    thread = threading.Thread(target=run_engine, name="engine", daemon=True)

    def start_engine(**_: object) -> None:
        if beat:
            # On a thread: Celery's own --beat is a process, which would outlive a killed worker. This keeps no file.
            threading.Thread(target=Service(app, scheduler_cls=Scheduler).start, name="beat", daemon=True).start()
        thread.start()
        on_ready(name)

    # About running as root, with advice on options that this command lacks. Its danger is pickle, which is refused.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery would replace ours
    signals.worker_ready.connect(start_engine)
    signals.worker_shutting_down.connect(hand_sessions_back)
    # Gossip, mingling and heartbeats tell workers of each other, and these need not know.
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    try:
        app.Worker(hostname=name, pool="threads", concurrency=THREADS, quiet=True, **alone).start()
    finally:
        hand_sessions_back()
        with suppress(RuntimeError):  # it was never started
            thread.join()
        local.stop()
    return running.cancelled() or not running.done()
