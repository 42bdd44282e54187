"""Raw INSERT and UPDATE for each turn's writes, which the ORM takes longer to build than the database to run.

They send no signals.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, Model

ModelT = TypeVar("ModelT", bound=Model)


def insert(row: ModelT) -> ModelT:
    """Inserts a row, and sets its primary key. Only for a model whose key the database assigns."""
    database, (sql, fields) = connections[DEFAULT_DB_ALIAS], _insertion(type(row))
    returning = "" if database.vendor == "sqlite" else f' RETURNING "{row._meta.pk.column}"'
    with database.cursor() as cursor:
        cursor.execute(sql + returning, _values_of(row, fields, database))
        row.pk = cursor.fetchone()[0] if returning else cursor.lastrowid
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def insert_all(rows: Sequence[Model]) -> None:
    """Inserts rows of one model, and does not set their keys."""
    if rows:
        database, (sql, fields) = connections[DEFAULT_DB_ALIAS], _insertion(type(rows[0]))
        with database.cursor() as cursor:
            cursor.executemany(sql, [_values_of(row, fields, database) for row in rows])


def update(model: type[Model], where: Mapping[str, object], changes: Mapping[str, object], *, add: bool = False) -> int:
    """Sets the fields, or adds to them. Returns the number of rows."""
    database = connections[DEFAULT_DB_ALIAS]
    new, known = _by_field(model, changes), _by_field(model, where)
    settings = ", ".join(f'"{field.column}" = ' + (f'"{field.column}" + %s' if add else "%s") for field, _ in new)
    tests = " AND ".join(f'"{field.column}" ' + ("IS NULL" if value is None else "= %s") for field, value in known)
    given = new + [(field, value) for field, value in known if value is not None]
    with database.cursor() as cursor:
        values = [field.get_db_prep_save(value, database) for field, value in given]
        cursor.execute(f'UPDATE "{model._meta.db_table}" SET {settings} WHERE {tests}', values)
        return int(cursor.rowcount)


@cache
def _insertion(model: type[Model]) -> "tuple[str, list[Field[Any, Any]]]":
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({places})', fields


def _values_of(row: Model, fields: "list[Field[Any, Any]]", database: BaseDatabaseWrapper) -> list[Any]:
    return [field.get_db_prep_save(field.pre_save(row, True), database) for field in fields]


def _by_field(model: type[Model], values: Mapping[str, object]) -> "list[tuple[Field[Any, Any], object]]":
    return [(model._meta.get_field(name), value) for name, value in values.items()]  # type: ignore[misc]
