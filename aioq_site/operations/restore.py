"""Restoring a backup of this version or of any earlier one.

The rows go into the tables as they were when the backup was made. The migrations since then do the rest, just as
they do for a site that upgrades, so a new migration needs no code here.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Field
from django.utils import timezone

from aioq.errors import Invalid
from aioq.formats.periods import EMBARGO
from aioq.private_files import write_keeping_earlier, write_private_file
from aioq_common.location import prepare_data_folder
from aioq_common.migrating import mark_unfinished, migrate, migration_lock
from aioq_common.models import Event
from aioq_site.configuration.environment import SECRET_KEY_FILE
from aioq_site.operations.backup import BATCH, MANIFEST, Schema, member_name, stored_fields
from aioq_site.operations.moving import close_old_database
from aioq_site.people.erasure import skip_erased_account_numbers
from itembank.publishing.holds import hold_private_pools
from itembank.publishing.restored_reserve import keep_reserves_open
from operators.blocks import lapsed_notices
from registry.log.keyring import held_signers, parse_keys
from registry.log.ledger import read_ledger
from registry.models import Record

# Migrating fills these, so they have rows in a database that was never used.
_SEEDED = {"auth_group", "auth_group_permissions", "auth_permission", "django_content_type"}
# The subject of an event that is stored with the restored rows, and deleted with the work that needs today's tables.
_UNFINISHED = "unfinished restore"


class Restored(NamedTuple):
    records: int
    taken_at: datetime
    notes: list[str]


def restore_backup(path: Path, actor: str) -> Restored:
    """Fills an unused database with all of the backup's rows, or with none."""
    with _opened(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
        taken_at = datetime.fromisoformat(manifest["takenAt"])
        schema = Schema(manifest["schema"]["migrations"])
        if schema.unknown:
            raise Invalid(f"A later version of aioq made this backup (it has {schema.unknown[0]}). Upgrade first.")
        # A backup from the future means that a clock is wrong, so its age is unknown.
        recent = -timedelta(minutes=5) < timezone.now() - taken_at < EMBARGO
        reason = f"A backup of {taken_at:%Y-%m-%d %H:%M} UTC was restored."
        had_secret_key = settings.AIOQ_SECRET_KEY_PATH.exists()
        prepare_data_folder()
        with migration_lock():
            _drop_unused_tables()
            _create_tables(schema)
            with transaction.atomic():
                _restore_tables(archive, schema, manifest["schema"]["columns"])
                # Within the embargo, no key that the backup has as private can have been published.
                if not recent:
                    hold_private_pools(schema.apps, actor, reason)
                # If this process is killed from here on, the next command finishes the upgrade.
                mark_unfinished()
                closed = close_old_database(restoring=True)
                notes = [*closed, *_restore_secrets(archive, had_secret_key)]
                # Only a registry that stopped at its backup has served nothing since.
                stopped = closed or (recent and manifest.get("move"))
                schema.apps.get_model("operators.Event").objects.create(
                    actor=actor, action="restore", subject=_UNFINISHED, detail="" if stopped else reason
                )
            migrate()
    if read_ledger().kid not in held_signers():
        notes.append("This node lacks the current signing key. Add the backup's keys/ folder to its keys, or rotate.")
    return Restored(Record.objects.count(), taken_at, [*notes, *lapsed_notices()])


@transaction.atomic
def finish_restore() -> None:
    """Follows every run of the migrations, so that whichever command completes them also completes a restore."""
    if Event._meta.db_table not in connection.introspection.table_names():
        return
    for event in Event.objects.filter(subject=_UNFINISHED, action="restore"):
        if event.detail:
            keep_reserves_open(event.actor, event.detail)
        skip_erased_account_numbers()
        event.delete()


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    damaged = Invalid(f"{path} is damaged, or is not a backup. Nothing was restored.")
    try:
        with ZipFile(path) as archive:
            if archive.testzip():
                raise damaged
            yield archive
    except (BadZipFile, KeyError, EOFError, json.JSONDecodeError, zlib.error) as error:
        raise damaged from error


@transaction.atomic
def _drop_unused_tables() -> None:
    """`migrate`, or a restore that failed, may have left empty tables of a later version than the backup's."""
    schema = Schema.of_database()
    models = schema.models
    if used := [m._meta.db_table for m in models if m._meta.db_table not in _SEEDED and m._base_manager.exists()]:
        raise Invalid(
            f"This database is in use ({used[0]} has rows), and a restore overwrites nothing. "
            "Point DATABASE_URL at a new database, or AIOQ_DATA_DIR at a new folder, and restore before `serve`."
        )
    with connection.schema_editor() as editor:
        for table in [*(model._meta.db_table for model in models), "django_migrations"] if models else ():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _create_tables(schema: Schema) -> None:
    executor = MigrationExecutor(connection)
    whole_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(schema.nodes, [step for step in whole_plan if (step[0].app_label, step[0].name) in schema.nodes])


def _restore_tables(archive: ZipFile, schema: Schema, columns: dict[str, list[str]]) -> None:
    quoted = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in schema.models:
            table = model._meta.db_table
            by_column = {field.column: field for field in stored_fields(model)}
            fields = [by_column[column] for column in columns[table]]
            # The backup has its own copy of any row that a migration has just made.
            cursor.execute(f"DELETE FROM {quoted(table)}")
            # Not the ORM's insert, which would stamp new times on the rows.
            names, places = ", ".join(map(quoted, columns[table])), ", ".join(["%s"] * len(fields))
            insert = f"INSERT INTO {quoted(table)} ({names}) VALUES ({places})"
            with archive.open(member_name(model)) as member:
                while lines := list(islice(member, BATCH)):
                    cursor.executemany(insert, [list(map(_stored, fields, json.loads(line))) for line in lines])
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), schema.models):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")


def _stored(field: Field, value: Any) -> Any:
    return None if value is None and field.null else field.get_db_prep_value(field.to_python(value), connection)


def _restore_secrets(archive: ZipFile, had_secret_key: bool) -> Iterator[str]:
    pems = [archive.read(name) for name in archive.namelist() if name.startswith("keys/")]
    secret_key = archive.read(SECRET_KEY_FILE)
    if not settings.AIOQ_SIGNING_KEYS_ARE_GIVEN:
        for key in parse_keys(b"".join(pems), "The backup's keys").values():
            key.save(settings.AIOQ_SIGNING_KEYS_DIR)
    if secret_key.decode() == settings.SECRET_KEY:
        return
    if settings.AIOQ_SECRET_KEY_IS_GIVEN:
        yield "AIOQ_SECRET_KEY is not the backup's, so everyone must sign in again."
        return
    current = settings.AIOQ_SECRET_KEY_PATH
    if had_secret_key:
        write_keeping_earlier(kept := current.with_suffix(".before-restore"), current.read_bytes())
        yield f"The backup's secret key is now in use. This folder's earlier one is in {kept}."
    write_private_file(current, secret_key)
    settings.SECRET_KEY = secret_key.decode()
