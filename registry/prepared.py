"""The busiest statements, compiled once.

The ORM takes several times longer to build one of them than the database takes to run it.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet

# SQLite may take no more than 999 values in a statement.
_ROWS_A_STATEMENT = 60
# True of every field but JSONField, which no model inserted here has.
_AS_THEY_ARE = frozenset((str, int, bool, type(None)))


class Blank(Expression):
    """A value that each call of a prepared query fills in, by name."""

    def __init__(self, name: str) -> None:
        super().__init__(Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Prepared:
    """A `values_list` query. It is built at its first call, inside that call's transaction."""

    def __init__(self, build: Callable[[], QuerySet[Any, Any]]) -> None:
        self.build = build

    @cached_property
    def _compiled(self) -> tuple[Any, str, Sequence[Any], Any]:
        compiler = self.build().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        return compiler, sql, parameters, compiler.get_converters([column for column, *_ in compiler.select])

    def __call__(self, **blanks: Any) -> list[Sequence[Any]]:
        compiler, sql, parameters, converters = self._compiled
        connection = connections[DEFAULT_DB_ALIAS]
        values = [blanks[value.name] if isinstance(value, Blank) else value for value in parameters]
        with connection.cursor() as cursor:
            adapt = connection.ops.adapt_datetimefield_value
            cursor.execute(sql, [adapt(value) if isinstance(value, datetime) else value for value in values])
            return list(compiler.apply_converters(cursor.fetchall(), converters))


def columns(model: type[Model]) -> list[str]:
    """In the order that the model's constructor takes them."""
    return [field.attname for field in model._meta.concrete_fields]


@cache
def _insert_statement(model: type[Model], with_key: bool) -> tuple[str, str, list[Field]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.concrete_fields if with_key or not field.primary_key]
    names, blanks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ", f"({blanks})", fields


def insert(rows: Sequence[Model], *, ignore_conflicts: bool = False) -> None:
    """As `bulk_create`, but it reads no generated key back, and begins no transaction."""
    connection = connections[DEFAULT_DB_ALIAS]
    ending = " ON CONFLICT DO NOTHING" if ignore_conflicts else ""
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        chunk = rows[start : start + _ROWS_A_STATEMENT]
        head, blanks, fields = _insert_statement(type(chunk[0]), chunk[0].pk is not None)
        values = [_stored(field, getattr(row, field.attname), connection) for row in chunk for field in fields]
        with connection.cursor() as cursor:
            cursor.execute(head + ", ".join([blanks] * len(chunk)) + ending, values)


def _stored(field: Field, value: Any, connection: Any) -> Any:
    return value if type(value) in _AS_THEY_ARE else field.get_db_prep_save(value, connection)
