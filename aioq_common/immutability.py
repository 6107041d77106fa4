"""Has the database itself refuse to change or delete what was signed or published.

Migrations need no code for this. Each atomic one runs with the triggers lifted, and renews them for the columns that
it leaves, all in its own transaction. So no other connection, and no crash, ever finds a table unprotected.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.apps import AppConfig
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations import Migration
from django.db.migrations.operations.base import Operation
from django.db.models import Model
from django.db.models.signals import post_migrate, pre_migrate
from django.dispatch import receiver

_Change = Callable[[BaseDatabaseWrapper], None]

_POSTGRESQL_FUNCTION = """
CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF {condition} THEN
        RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' cannot be changed or deleted';
    END IF;
    RETURN NEW;
END $$"""


class Erasure(NamedTuple):
    """A change that a protected row allows: all these columns take these values at once."""

    blanks: Mapping[str, str | int | None]
    # SQL on the OLD and the NEW row, and the further columns that it vouches for.
    only_if: str = "TRUE"
    also_sets: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [*self.blanks, *self.also_sets]


class Protection(NamedTuple):
    mutable: Collection[str]
    erasures: Sequence[Erasure]


PROTECTED: dict[type[Model], Protection] = {}


def protect(model: type[Model], mutable: Collection[str] = (), erasures: Sequence[Erasure] = ()) -> None:
    PROTECTED[model] = Protection(mutable, erasures)


def _existing(connection: BaseDatabaseWrapper) -> dict[str, type[Model]]:
    tables = connection.introspection.table_names()
    return {model._meta.db_table: model for model in PROTECTED if model._meta.db_table in tables}


def drop_triggers(connection: BaseDatabaseWrapper) -> None:
    with connection.cursor() as cursor:
        for table, model in _existing(connection).items():
            erasures = [f"erasure_{number}" for number in range(len(PROTECTED[model].erasures))]
            if connection.vendor == "sqlite":
                for name in ("no_update", "no_delete", *erasures):
                    cursor.execute(f"DROP TRIGGER IF EXISTS {table}_{name}")
            else:
                for name in ("fixed", *erasures):
                    cursor.execute(f"DROP TRIGGER IF EXISTS {table}_{name} ON {table}")


def renew_triggers(connection: BaseDatabaseWrapper) -> None:
    triggers = _sqlite_triggers if connection.vendor == "sqlite" else _postgresql_triggers
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        drop_triggers(connection)
        for table, model in _existing(connection).items():
            mutable, erasures = PROTECTED[model]
            # The table's columns and not the model's, which later migrations may have yet to add.
            cursor.execute(f"SELECT * FROM {table} LIMIT 0")
            columns = [column for column, *_ in cursor.description]
            erasures = [erasure for erasure in erasures if set(erasure.columns) <= set(columns)]
            free = {field.column for field in model._meta.concrete_fields if field.name in mutable}
            free.update(*(erasure.columns for erasure in erasures))
            for statement in triggers(table, _listed([column for column in columns if column not in free]), erasures):
                cursor.execute(statement)


def _sqlite_triggers(table: str, fixed: str, erasures: Sequence[Erasure]) -> Iterator[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{table} cannot be changed or deleted'); END"
    yield f"CREATE TRIGGER {table}_no_update BEFORE UPDATE OF {fixed} ON {table} {refuse}"
    yield f"CREATE TRIGGER {table}_no_delete BEFORE DELETE ON {table} {refuse}"
    for number, erasure in enumerate(erasures):
        yield (
            f"CREATE TRIGGER {table}_erasure_{number} BEFORE UPDATE OF {_listed(erasure.columns)} ON {table} "
            f"WHEN {_forbidden(erasure)} {refuse}"
        )


def _postgresql_triggers(table: str, fixed: str, erasures: Sequence[Erasure]) -> Iterator[str]:
    yield _POSTGRESQL_FUNCTION.format(name="aioq_refuse", condition="TRUE")
    yield (
        f"CREATE TRIGGER {table}_fixed BEFORE UPDATE OF {fixed} OR DELETE OR TRUNCATE "
        f"ON {table} FOR EACH STATEMENT EXECUTE FUNCTION aioq_refuse()"
    )
    for number, erasure in enumerate(erasures):
        name = f"{table}_erasure_{number}"
        # A trigger's own WHEN takes no subquery.
        yield _POSTGRESQL_FUNCTION.format(name=name, condition=_forbidden(erasure))
        yield (
            f"CREATE TRIGGER {name} BEFORE UPDATE OF {_listed(erasure.columns)} "
            f"ON {table} FOR EACH ROW EXECUTE FUNCTION {name}()"
        )


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _forbidden(erasure: Erasure) -> str:
    blank = [
        f'NEW."{column}" IS NULL' if value is None else f'NEW."{column}" = {value!r}'
        for column, value in erasure.blanks.items()
    ]
    return f"NOT coalesce({' AND '.join(blank)} AND ({erasure.only_if}), FALSE)"


class _ChangeTriggers(Operation):
    """RunPython would do, but it has Django build every model again, which doubles a first migration's time."""

    def __init__(self, forwards: _Change, backwards: _Change) -> None:
        self.forwards, self.backwards = forwards, backwards

    def state_forwards(self, app_label: str, state: Any) -> None:
        pass

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        self.forwards(schema_editor.connection)

    def database_backwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        self.backwards(schema_editor.connection)


# Django sends both signals once for every app.
@receiver(pre_migrate)
def _lift_in_each_migration(sender: AppConfig, plan: Sequence[tuple[Migration, bool]], **kwargs: Any) -> None:
    lift, renew = _ChangeTriggers(drop_triggers, renew_triggers), _ChangeTriggers(renew_triggers, drop_triggers)
    for migration, _ in plan if sender.label == "registry" else ():
        if migration.atomic:
            migration.operations = [lift, *migration.operations, renew]


@receiver(post_migrate)
def _renew_at_the_end(sender: AppConfig, using: str, **kwargs: Any) -> None:
    if sender.label == "registry":
        renew_triggers(connections[using])
