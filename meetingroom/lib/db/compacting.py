"""Vacuums the database, which alone rids its files of every trace of what was deleted. Writers wait meanwhile."""

from django.db import connection

_TABLES_IN_USE = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND relname = ANY(%s) AND pg_table_is_visible(oid) AND pg_relation_size(oid) > 0
"""


def compact() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
        elif tables := postgresql_tables():
            cursor.execute(f"VACUUM (FULL, ANALYZE) {tables}")  # the planner's statistics hold samples of the rows


def empty_the_wal() -> bool:
    """Truncates SQLite's write-ahead log, which holds old pages.

    False if a reader, such as a backup, still needs it.
    """
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        (previous_timeout,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # the bulk of the work, which needs no lock
        cursor.execute("PRAGMA busy_timeout = 100")  # it holds the write lock while it waits for readers
        try:
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {previous_timeout}")
    return not is_busy


def postgresql_tables() -> str:
    """Returns the names of our tables that have held a row, as a list in SQL."""
    with connection.cursor() as cursor:
        cursor.execute(_TABLES_IN_USE, [connection.introspection.django_table_names()])
        return ", ".join(name for (name,) in cursor.fetchall())
