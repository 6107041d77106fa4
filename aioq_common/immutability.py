"""Has the database itself refuse to change or delete what was signed or published.

Migrations need no code for this. Each atomic one runs with the triggers lifted, and renews them for the columns that
it leaves, all in its own transaction. So no other connection, and no crash, ever finds a table unprotected.
"""

from collections.abc import Collection, Sequence
from typing import Any

from django.apps import AppConfig
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations import Migration, RunPython
from django.db.models import Model
from django.db.models.signals import post_migrate, pre_migrate
from django.dispatch import receiver

_POSTGRESQL_FUNCTION = """
CREATE OR REPLACE FUNCTION aioq_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' cannot be changed or deleted';
END $$"""

# Each protected model, and the fields of it that may still change.
PROTECTED: dict[type[Model], Collection[str]] = {}


def protect(model: type[Model], mutable: Collection[str] = ()) -> None:
    PROTECTED[model] = mutable


def _existing(connection: BaseDatabaseWrapper) -> dict[str, type[Model]]:
    tables = connection.introspection.table_names()
    return {model._meta.db_table: model for model in PROTECTED if model._meta.db_table in tables}


def drop_triggers(connection: BaseDatabaseWrapper) -> None:
    with connection.cursor() as cursor:
        for table in _existing(connection):
            if connection.vendor == "sqlite":
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_update")
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_delete")
            else:
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_fixed ON {table}")


def renew_triggers(connection: BaseDatabaseWrapper) -> None:
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        drop_triggers(connection)
        for table, model in _existing(connection).items():
            mutable = {field.column for field in model._meta.concrete_fields if field.name in PROTECTED[model]}
            # The table's columns and not the model's, which later migrations may have yet to add.
            cursor.execute(f"SELECT * FROM {table} LIMIT 0")
            fixed = ", ".join(f'"{column}"' for column, *_ in cursor.description if column not in mutable)
            if connection.vendor == "sqlite":
                for name, event in (("update", f"UPDATE OF {fixed}"), ("delete", "DELETE")):
                    cursor.execute(
                        f"CREATE TRIGGER {table}_no_{name} BEFORE {event} ON {table} "
                        f"BEGIN SELECT RAISE(ABORT, '{table} cannot be changed or deleted'); END"
                    )
            else:
                cursor.execute(_POSTGRESQL_FUNCTION)
                cursor.execute(
                    f"CREATE TRIGGER {table}_fixed BEFORE UPDATE OF {fixed} OR DELETE OR TRUNCATE "
                    f"ON {table} FOR EACH STATEMENT EXECUTE FUNCTION aioq_refuse()"
                )


def _drop(apps: Any, editor: Any) -> None:
    drop_triggers(editor.connection)


def _renew(apps: Any, editor: Any) -> None:
    renew_triggers(editor.connection)


# Django sends both signals once for every app.
@receiver(pre_migrate)
def _lift_in_each_migration(sender: AppConfig, plan: Sequence[tuple[Migration, bool]], **kwargs: Any) -> None:
    for migration, _ in plan if sender.label == "registry" else ():
        if migration.atomic:
            migration.operations = [RunPython(_drop, _renew), *migration.operations, RunPython(_renew, _drop)]


@receiver(post_migrate)
def _renew_at_the_end(sender: AppConfig, using: str, **kwargs: Any) -> None:
    if sender.label == "registry":
        renew_triggers(connections[using])
