"""Builds SQLite's search index anew beside the one in use, in short transactions, and then swaps the two.

FTS5 only marks a term as deleted, and has no `secure-delete` before SQLite 3.42. Its `rebuild` is one long transaction.
Its `optimize` and `merge` add levels to the index each time, and in 3.40 corrupt it at about the thousandth.
"""

from typing import Any

from django.db import connection

STEP_CHARACTERS, STEP_ROWS = 1_000_000, 5000
_LIVE, _FRESH = "artifacts_terms", "artifacts_fresh_terms"
_ADD = f"INSERT INTO {_FRESH} (rowid, terms) VALUES (new.id, new.terms);"
_REMOVE = f"INSERT INTO {_FRESH} ({_FRESH}, rowid, terms) VALUES ('delete', old.id, old.terms);"
# New entries need no trigger: their ids are higher, so a later step copies them.
_IF_COPIED = f"ON artifacts_entry WHEN old.id <= (SELECT last FROM {_FRESH}_copied)"
_DROP_SCAFFOLD = (
    f"DROP TRIGGER IF EXISTS {_FRESH}_remove",
    f"DROP TRIGGER IF EXISTS {_FRESH}_change",
    f"DROP TABLE IF EXISTS {_FRESH}_copied",
)


def begin() -> None:
    """Creates the empty new index and its triggers, and discards one that was left half built."""
    ((definition,),) = _rows("SELECT sql FROM sqlite_master WHERE name = %s", _LIVE)
    _execute(
        *_DROP_SCAFFOLD,
        f"DROP TABLE IF EXISTS {_FRESH}",
        f"CREATE VIRTUAL TABLE {_FRESH} USING {definition.partition(' USING ')[2]}",
        f"CREATE TABLE {_FRESH}_copied AS SELECT 0 AS last",
        f"CREATE TRIGGER {_FRESH}_remove AFTER DELETE {_IF_COPIED} BEGIN {_REMOVE} END",
        f"CREATE TRIGGER {_FRESH}_change AFTER UPDATE OF terms {_IF_COPIED} BEGIN {_REMOVE} {_ADD} END",
    )


def advance() -> bool:
    """Copies one transaction's worth of entries to the new index. Returns True once that is the one in use."""
    ((first,),) = _rows(f"SELECT last FROM {_FRESH}_copied")
    last, size, is_all = first, 0, True
    with connection.cursor() as cursor:
        cursor.execute("SELECT id, length(terms) FROM artifacts_entry WHERE id > %s ORDER BY id", [first])
        for count, (id_, length) in enumerate(cursor):
            if size >= STEP_CHARACTERS or count >= STEP_ROWS:
                is_all = False
                break
            last, size = id_, size + length
    entries = f"SELECT id, terms FROM artifacts_entry WHERE id > {first} AND id <= {last}"
    _execute(f"INSERT INTO {_FRESH} (rowid, terms) {entries}", f"UPDATE {_FRESH}_copied SET last = {last}")
    if is_all:
        _swap()
    return is_all


def _swap() -> None:
    _execute(*_DROP_SCAFFOLD)
    # SQLite renames no table while a trigger names one that is missing.
    triggers = _rows("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND name GLOB %s", f"{_LIVE}_*")
    _execute(
        *(f"DROP TRIGGER {name}" for name, _ in triggers),
        f"DROP TABLE {_LIVE}",
        f"ALTER TABLE {_FRESH} RENAME TO {_LIVE}",
        *(definition for _, definition in triggers),
    )


def _rows(sql: str, *parameters: str) -> list[Any]:
    with connection.cursor() as cursor:
        return list(cursor.execute(sql, parameters).fetchall())


def _execute(*statements: str) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
