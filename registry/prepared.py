"""The few statements of every attempt and submission, compiled once.

The ORM takes several times longer to build one of them than the database takes to run it.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model, QuerySet

_BLANK = "\x00value"


class PreparedRow:
    """A `values_list` query for one row. `build` gets the text that varies from call to call."""

    def __init__(self, build: Callable[[str], QuerySet[Any, Any]]) -> None:
        self.build = build

    @cached_property
    def _compiled(self) -> tuple[Any, str, Sequence[Any], Any]:
        compiler = self.build(_BLANK).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        return compiler, sql, parameters, compiler.get_converters([column for column, *_ in compiler.select])

    def __call__(self, value: str = "") -> Sequence[Any] | None:
        compiler, sql, parameters, converters = self._compiled
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(sql, [value if parameter == _BLANK else parameter for parameter in parameters])
            return next(compiler.apply_converters(cursor.fetchall(), converters), None)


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
