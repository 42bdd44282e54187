"""Clears what it can of deleted rows from PostgreSQL's files, without blocking anyone."""

import asyncio
from contextlib import suppress
from typing import Any

from django.db import connection

from meetingroom.lib.db.compacting import postgresql_tables
from meetingroom.lib.db.threads import in_database_retrying

_LEFT_HALF_BUILT = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relname ~ '^artifacts_terms_cc(new|old)[0-9]*$' AND pg_table_is_visible(oid)
"""


async def clear_postgresql() -> None:
    """Rebuilds the search index, and vacuums the tables.

    It has a connection of its own, since it may wait long for a backup, and must be cancelled when the node stops.
    """
    import psycopg

    tables = await in_database_retrying(postgresql_tables)
    with connection.wrap_database_errors:
        own = await asyncio.to_thread(psycopg.connect, **connection.get_connection_params(), autocommit=True)
        clearing = asyncio.ensure_future(asyncio.to_thread(_clear, own, tables))
        try:
            await asyncio.shield(clearing)
        finally:
            while not clearing.done():  # a cancellation that falls between two statements is lost
                with suppress(psycopg.Error):
                    await asyncio.to_thread(own.cancel_safe)
                await asyncio.wait([clearing], timeout=0.2)
            clearing.exception()  # or asyncio would log that it was called off


def _clear(own: Any, tables: str) -> None:
    with own:
        for (name,) in own.execute(_LEFT_HALF_BUILT).fetchall():
            own.execute(f"DROP INDEX CONCURRENTLY {name}")
        own.execute("REINDEX INDEX CONCURRENTLY artifacts_terms")  # no vacuum takes a term out of a GIN index
        own.execute(f"VACUUM (ANALYZE) {tables}")  # the planner's statistics hold samples of the rows
