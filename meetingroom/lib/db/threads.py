"""Runs database code from an event loop, on thread pools."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import ParamSpec, TypeVar

from django.db import Error, close_old_connections, connection

from meetingroom.lib.db import outages
from meetingroom.lib.tasks import lock_for

P = ParamSpec("P")
T = TypeVar("T")

RETRY_SECONDS = 0.5
FEW_CALLS, STAND_BACK_SECONDS = 2, 0.02

# SQLite has one writer, so more threads would only add lock stalls. On PostgreSQL they overlap their round trips.
# They are not the views' threads, so a slow page cannot delay a turn.
_threads = ThreadPoolExecutor(1 if connection.vendor == "sqlite" else 4, thread_name_prefix="database")
_slow_threads = ThreadPoolExecutor(2, thread_name_prefix="slow")
_queued: set[object] = set()


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a function on a database thread. It must be safe to repeat: a commit can succeed, and its answer be lost."""

    def call() -> T:
        reused = connection.connection is not None
        try:
            return function(*args, **kwargs)
        except Error as error:
            if outages.disk.explains(error):
                raise  # the connection still reads, and on SQLite a new one may need room
            connection.close()  # it may be broken; the next call reconnects
            if reused and connection.vendor == "postgresql" and isinstance(error, outages.DATABASE_DOWN):
                return call()  # it may only have died with a restart that is long over
            raise

    try:
        result = await (
            _run_on_sqlite_thread(call) if connection.vendor == "sqlite" else asyncio.wrap_future(_threads.submit(call))
        )
    except outages.DATABASE_DOWN as error:
        outages.database.noticed(error)
        raise
    outages.database.over()
    return result


async def in_database_retrying(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a function as `in_database` does, and retries it until the database answers."""
    while True:
        try:
            return await in_database(function, *args, **kwargs)
        except outages.DATABASE_DOWN:
            await asyncio.sleep(RETRY_SECONDS)


async def in_slow_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs long work, such as a search, on a separate pool, so that no other session's post waits behind it.

    It retries through an outage, so the function must be safe to repeat.
    """

    def call() -> T:
        try:
            return function(*args, **kwargs)
        finally:
            close_old_connections()  # PostgreSQL's goes back to its pool. SQLite's stays, since opening one is costly

    while True:
        try:
            return await asyncio.get_running_loop().run_in_executor(_slow_threads, call)
        except outages.DATABASE_DOWN as error:
            outages.disk.explains(error)
            await asyncio.sleep(RETRY_SECONDS)


async def _run_on_sqlite_thread(call: Callable[[], T]) -> T:
    """Runs a call on SQLite's one thread. Once calls pile up, it blocks the loop briefly for each.

    Side by side, the two threads pass the interpreter's lock to and fro at every step of a query, and both slow down.
    """
    _queued.add(call)
    try:
        async with lock_for("SQLite"):
            running = _threads.submit(call)
            if len(_queued) > FEW_CALLS:
                wait([running], STAND_BACK_SECONDS)
            return await asyncio.wrap_future(running)
    finally:
        _queued.remove(call)
