"""Named locks across all nodes. SQLite needs none: each of its transactions has the whole database to itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from django.db import connection


def lock_until_commit(name: str) -> None:
    """Takes a named lock until the transaction ends.

    For a decision that rests on rows which may not exist yet, so that no row's lock can guard it.
    """
    assert connection.in_atomic_block
    _on_postgresql("SELECT pg_advisory_xact_lock(%s)", _key(name))


@contextmanager
def lock_across_commits(name: str) -> Iterator[None]:
    _on_postgresql("SELECT pg_advisory_lock(%s)", _key(name))
    try:
        yield
    finally:
        _on_postgresql("SELECT pg_advisory_unlock(%s)", _key(name))


def allow_slow_transaction() -> None:
    """Lifts this transaction's idle timeout, by which PostgreSQL takes a pause of seconds for a frozen process."""
    _on_postgresql("SET LOCAL idle_in_transaction_session_timeout = 0")


def _key(name: str) -> int:
    return int.from_bytes(sha256(f"meetingroom {name}".encode()).digest()[:8], signed=True)


def _on_postgresql(sql: str, *parameters: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters)
