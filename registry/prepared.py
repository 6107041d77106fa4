"""The busiest statements, compiled once.

The ORM takes several times longer to build one of them than the database takes to run it.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet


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
def _insert_statement(model: type[Model], with_key: bool) -> tuple[str, list[Field]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.concrete_fields if with_key or not field.primary_key]
    names, blanks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({blanks})", fields


def insert(rows: Sequence[Model], *, ignore_conflicts: bool = False) -> None:
    """As `bulk_create`, but it reads no generated key back."""
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insert_statement(type(rows[0]), rows[0].pk is not None)
    sql += " ON CONFLICT DO NOTHING" if ignore_conflicts else ""
    values = [[field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields] for row in rows]
    with connection.cursor() as cursor:
        if len(values) == 1:
            cursor.execute(sql, values[0])
        else:
            cursor.executemany(sql, values)
