"""The database from an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import ParamSpec, TypeVar

from django.db import Error, connection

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
_in_line: set[object] = set()


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """The function must be safe to repeat: a commit can succeed, and its answer be lost."""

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
            _taking_turns(call) if connection.vendor == "sqlite" else asyncio.wrap_future(_threads.submit(call))
        )
    except outages.DATABASE_DOWN as error:
        outages.database.noticed(error)
        raise
    outages.database.over()
    return result


async def in_database_retrying(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Waits out an outage."""
    while True:
        try:
            return await in_database(function, *args, **kwargs)
        except outages.DATABASE_DOWN:
            await asyncio.sleep(RETRY_SECONDS)


async def in_slow_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For long work, such as a search: no other session's post waits behind it. It too must be safe to repeat."""

    def call() -> T:
        try:
            return function(*args, **kwargs)
        finally:
            connection.close()

    while True:
        try:
            return await asyncio.get_running_loop().run_in_executor(_slow_threads, call)
        except outages.DATABASE_DOWN as error:
            outages.disk.explains(error)
            await asyncio.sleep(RETRY_SECONDS)


async def _taking_turns(call: Callable[[], T]) -> T:
    """Once calls pile up, the loop stands back for each.

    Side by side, the two threads pass the interpreter's lock to and fro at every step of a query, and both slow down.
    """
    _in_line.add(call)
    try:
        async with lock_for("SQLite"):
            running = _threads.submit(call)
            if len(_in_line) > FEW_CALLS:
                wait([running], STAND_BACK_SECONDS)
            return await asyncio.wrap_future(running)
    finally:
        _in_line.remove(call)
