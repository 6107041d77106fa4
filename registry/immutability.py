"""Has the database itself refuse to change or delete what was signed or published."""

from collections.abc import Collection
from typing import Any

from django.apps import AppConfig
from django.db import connections, transaction
from django.db.models import Model
from django.db.models.signals import post_migrate

_POSTGRESQL_FUNCTION = """
CREATE OR REPLACE FUNCTION aioq_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' cannot be changed or deleted';
END $$"""

# Each protected model, and the columns of it that may still change.
PROTECTED: dict[type[Model], Collection[str]] = {}


def protect(app: AppConfig, model: type[Model], mutable: Collection[str] = ()) -> None:
    # After every migration and not in one, since SQLite loses its triggers when it alters a table.
    PROTECTED[model] = mutable
    post_migrate.connect(_install, sender=app)


def _install(sender: AppConfig, using: str, **kwargs: Any) -> None:
    connection = connections[using]
    tables = connection.introspection.table_names()
    with transaction.atomic(using), connection.cursor() as cursor:
        for model, mutable in PROTECTED.items():
            table = model._meta.db_table
            if model._meta.app_config is not sender or table not in tables:
                continue
            fixed = ", ".join(f'"{f.column}"' for f in model._meta.concrete_fields if f.name not in mutable)
            if connection.vendor == "sqlite":
                for name, event in (("update", f"UPDATE OF {fixed}"), ("delete", "DELETE")):
                    cursor.execute(
                        f"CREATE TRIGGER IF NOT EXISTS {table}_no_{name} BEFORE {event} ON {table} "
                        f"BEGIN SELECT RAISE(ABORT, '{table} cannot be changed or deleted'); END"
                    )
            else:
                cursor.execute(_POSTGRESQL_FUNCTION)
                cursor.execute(
                    f"CREATE OR REPLACE TRIGGER {table}_fixed BEFORE UPDATE OF {fixed} OR DELETE OR TRUNCATE "
                    f"ON {table} FOR EACH STATEMENT EXECUTE FUNCTION aioq_refuse()"
                )
