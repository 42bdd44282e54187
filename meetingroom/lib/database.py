"""The database from an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")

# One thread: SQLite has one writer, so more would only add lock stalls, and calls run in the order they were made.
# It is not the views' thread, so a slow page cannot delay a turn.
_thread = ThreadPoolExecutor(1, thread_name_prefix="database")


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def call() -> T:
        try:
            return function(*args, **kwargs)
        except Error:
            connection.close()  # it may be broken; the next call reconnects
            raise

    return await asyncio.get_running_loop().run_in_executor(_thread, call)
