"""Queries that are turned into SQL once. For those of every turn, that takes far longer than running them."""

from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

ModelT = TypeVar("ModelT", bound=Model)


class Argument(Expression):
    """Stands for a value in a `Prepared` query's filter."""

    def __init__(self, name: str, kind: "type[Field[Any, Any]]") -> None:
        super().__init__(kind())
        self.name = name

    def as_sql(self, compiler: object, connection: object) -> tuple[str, list[Any]]:
        return "%s", [self]


class Prepared(Generic[ModelT]):
    """A queryset that is compiled to SQL once, and run with new values for its `Argument`s."""

    def __init__(self, query: QuerySet[ModelT, Any]) -> None:
        self._query = query

    def rows(self, **arguments: object) -> list[tuple[Any, ...]]:
        compiler, sql, parameters = self._compiled
        database = connections[DEFAULT_DB_ALIAS]
        values = [
            each.output_field.get_db_prep_value(arguments[each.name], database) if isinstance(each, Argument) else each
            for each in parameters
        ]
        with database.cursor() as cursor:
            cursor.execute(sql, values)
            rows = cursor.fetchall()
        return list(map(tuple, compiler.apply_converters(rows, self._converters)))

    def column(self, **arguments: object) -> list[Any]:
        return [value for (value,) in self.rows(**arguments)]

    def instances(self, **arguments: object) -> list[ModelT]:
        names, populators = self._layout
        found = []
        for row in self.rows(**arguments):
            found.append(self._query.model.from_db(DEFAULT_DB_ALIAS, names, row[: len(names)]))
            for related in populators:
                related.populate(row, found[-1])
        return found

    @cached_property
    def _layout(self) -> tuple[list[str], list[Any]]:
        """The model's own columns, which come first, and what reads those of `select_related`."""
        select, model = self._compiled[0].select, self._compiled[0].klass_info
        names = [select[index][0].target.attname for index in model["select_fields"]]
        return names, get_related_populators(model, select, DEFAULT_DB_ALIAS)

    @cached_property
    def _converters(self) -> Any:
        compiler = self._compiled[0]
        return compiler.get_converters([column for column, *_ in compiler.select])

    @cached_property
    def _compiled(self) -> tuple[Any, str, Any]:
        compiler = self._query.query.clone().get_compiler(DEFAULT_DB_ALIAS)
        return compiler, *compiler.as_sql()
