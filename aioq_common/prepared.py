"""The busiest statements, compiled once.

The ORM takes several times longer to build one of them than the database takes to run it.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, Literal, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, Field, JSONField, Model, QuerySet

M = TypeVar("M", bound=Model)
# SQLite may take no more than 999 values in a statement.
_ROWS_PER_STATEMENT = 60
_TAKEN_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.BooleanField, models.FloatField)


class Parameter(Expression):
    """A value that each call of a prepared query fills in, by name."""

    def __init__(self, name: str) -> None:
        super().__init__(Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class ListParameter(Parameter):
    """A parameter for a list of any length, to use with `__in`."""

    def __init__(self, name: str, kind: Literal["bigint", "text"] = "bigint") -> None:
        super().__init__(name)
        self.kind = kind

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "(SELECT value FROM json_each(%s))", [self]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return f"(SELECT unnest(%s::{self.kind}[]))", [self]


def execute(statement: str, values: Sequence[Any], *, replan: bool = False) -> Any:
    """Runs a statement that will come again, which PostgreSQL then need not parse or plan. Returns its cursor."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    cursor = connection.cursor() if replan or connection.vendor == "sqlite" else connection.preparing_cursor()
    cursor.execute(statement, values)
    return cursor


class Prepared:
    """A `values_list` query. It is built at its first call, inside that call's transaction.

    Set `replan` if the best plan depends on the value of a parameter.
    """

    def __init__(self, build: Callable[[], QuerySet[Any, Any]], *, replan: bool = False) -> None:
        self.build, self.replan = build, replan

    @cached_property
    def _compiled(self) -> tuple[Any, str, list[str], Any]:
        compiler = self.build().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        # The constants go into the text, since a plan can use a partial index only if it knows them.
        quote = compiler.connection.schema_editor().quote_value
        sql %= tuple("%s" if isinstance(value, Parameter) else quote(value).replace("%", "%%") for value in parameters)
        names = [value.name for value in parameters if isinstance(value, Parameter)]
        return compiler, sql, names, compiler.get_converters([column for column, *_ in compiler.select])

    def __call__(self, **values: Any) -> list[Sequence[Any]]:
        compiler, sql, names, converters = self._compiled
        for name, value in values.items():
            if isinstance(value, datetime):
                values[name] = compiler.connection.ops.adapt_datetimefield_value(value)
            elif isinstance(value, list) and compiler.connection.vendor == "sqlite":
                values[name] = orjson.dumps(value).decode()
        rows = execute(sql, [values[name] for name in names], replan=self.replan).fetchall()
        return list(compiler.apply_converters(rows, converters)) if converters else rows


@cache
def columns(model: type[Model]) -> list[str]:
    """In the order that the model's constructor takes them."""
    return [field.attname for field in model._meta.concrete_fields]


@cache
def _by_key(model: type[Model]) -> Prepared:
    return Prepared(lambda: model._base_manager.filter(pk__in=ListParameter("keys")).values_list(*columns(model)))


def in_bulk(model: type[M], keys: list[int]) -> dict[int, M]:
    """As the manager's `in_bulk`, for a model whose first column is its integer key."""
    names = columns(model)
    return {row[0]: model.from_db(DEFAULT_DB_ALIAS, names, row) for row in _by_key(model)(keys=keys)} if keys else {}


@cache
def _insert_statement(model: type[Model], with_key: bool) -> tuple[str, str, list[Field]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.concrete_fields if with_key or not field.primary_key]
    names, placeholders = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ", f"({placeholders})", fields


def _values(rows: Sequence[Model], fields: list[Field]) -> list[list[Any]]:
    """Each row's values, as the database driver takes them."""
    connection, read = connections[DEFAULT_DB_ALIAS], attrgetter(*[field.attname for field in fields])
    table = [list(read(row)) for row in rows]
    for place, field in enumerate(fields):
        if isinstance(field, _TAKEN_AS_THEY_ARE):
            continue
        for row, values in zip(rows, table, strict=True):
            if isinstance(field, JSONField):
                values[place] = orjson.dumps(values[place]).decode()
            else:
                values[place] = field.get_db_prep_save(field.pre_save(row, True), connection)
    return table


def insert(rows: Sequence[Model]) -> None:
    """For a few rows of one model. It begins no transaction, and reads no generated key back."""
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        chunk = rows[start : start + _ROWS_PER_STATEMENT]
        head, placeholders, fields = _insert_statement(type(chunk[0]), chunk[0].pk is not None)
        execute(head + ", ".join([placeholders] * len(chunk)), list(chain.from_iterable(_values(chunk, fields))))


def insert_many(rows: Sequence[Model], *, replace_by: str = "") -> None:
    """As `bulk_create`, for thousands of new instances of one model, but quicker. No key is read back.

    With `replace_by`, the name of a unique column, a row overwrites the one that has its value there.
    """
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    head, statement, fields = _insert_statement(type(rows[0]), False)
    if replace_by:
        names = [connection.ops.quote_name(str(field.column)) for field in fields if field.column != replace_by]
        statement += f" ON CONFLICT ({replace_by}) DO UPDATE SET {', '.join(f'{n} = EXCLUDED.{n}' for n in names)}"
    with connection.cursor() as cursor:
        cursor.executemany(head + statement, _values(rows, fields))
