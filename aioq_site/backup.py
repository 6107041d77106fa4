"""One backup format for SQLite and PostgreSQL, so that restoring is also how a site moves between them.

It is a zip: `manifest.json`, a JSON Lines file for each table, and the secrets as a data folder holds them.
"""

import base64
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, Model
from django.utils import timezone

from aioq.canonical import timestamp
from aioq.errors import Invalid
from aioq.private_files import write_private_file
from aioq_site.environment import SECRET_KEY_FILE
from operators.migrating import migrate, needs_migration
from registry.keyring import held_signers, parse_keys
from registry.ledger import read_ledger
from registry.models import Record

BATCH = 200
MANIFEST = "manifest.json"
# Migrating fills these, so a new database has rows in them, under ids that the backup's rows replace.
SEEDED: tuple[type[Model], ...] = (Group.permissions.through, Group, Permission, ContentType)


class Summary(NamedTuple):
    records: int
    notes: list[str]


def _models() -> list[type[Model]]:
    return [m for m in apps.get_models(include_auto_created=True) if m._meta.managed and not m._meta.proxy]


def _fields(model: type[Model]) -> list[Field]:
    return list(model._meta.local_concrete_fields)


def _member(model: type[Model]) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


def _schema() -> dict[str, Any]:
    return {
        "migrations": sorted(map(".".join, MigrationLoader(None).graph.nodes)),
        "columns": {model._meta.db_table: [field.column for field in _fields(model)] for model in _models()},
    }


@contextmanager
def _snapshot() -> Iterator[None]:
    """All tables as of one moment, without making writers wait."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would take the write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()


def _as_text(value: object) -> str:
    # The forms that each field's `to_python` reads back. Django's own serializers drop microseconds.
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def write_backup(path: Path) -> Summary:
    if path.exists():
        raise Invalid(f"{path} exists. Give a new file name.")
    if needs_migration():
        raise Invalid("The database is empty, or was last served by another version. Back up with that version.")
    # Its owner alone can read a temporary file, and the backup gets its name only once it is whole.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".aioq-backup-") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
            kid, records = read_ledger().kid, Record.objects.count()
            archive.writestr(MANIFEST, json.dumps({"takenAt": timestamp(timezone.now()), "schema": _schema()}))
            keys = held_signers()
            archive.writestr(SECRET_KEY_FILE, settings.SECRET_KEY)
            for key in keys.values():
                archive.writestr(f"keys/{key.public.kid}.pem", key.pem)
            for model in _models():
                _write_table(archive, model)
        file.flush()
        os.fsync(file.fileno())
        path.hardlink_to(file.name)
    lacking = "This node does not hold the current signing key, so the backup lacks it."
    return Summary(records, [] if kid in keys else [lacking])


def _write_table(archive: ZipFile, model: type[Model]) -> None:
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in _fields(model)))
    with archive.open(_member(model), "w", force_zip64=True) as member:
        for row in rows.iterator(BATCH):
            member.write(json.dumps(row, default=_as_text).encode() + b"\n")


def restore_backup(path: Path) -> Summary:
    """Fills an empty database, whole or not at all."""
    try:
        with ZipFile(path) as archive:
            if json.loads(archive.read(MANIFEST))["schema"] != _schema():
                raise Invalid("Another version of aioq made this backup. Restore with that version, then upgrade.")
            migrate()
            # SQLite would otherwise search for the children of every parent that it is given.
            with connection.constraint_checks_disabled(), transaction.atomic():
                _restore_tables(archive)
                return Summary(Record.objects.count(), list(_restore_secrets(archive)))
    except (BadZipFile, KeyError, EOFError, json.JSONDecodeError, zlib.error) as error:
        raise Invalid(f"{path} is damaged, or is not a backup. Nothing was restored.") from error


def _restore_tables(archive: ZipFile) -> None:
    quoted = connection.ops.quote_name
    if used := [m._meta.db_table for m in _models() if m not in SEEDED and m._base_manager.exists()]:
        raise Invalid(
            f"This database is in use ({used[0]} has rows), and a restore overwrites nothing. "
            "Point DATABASE_URL at a new database, or AIOQ_DATA_DIR at a new folder, and restore before `serve`."
        )
    with connection.cursor() as cursor:
        for model in SEEDED:
            cursor.execute(f"DELETE FROM {quoted(model._meta.db_table)}")
        for model in _models():
            fields = _fields(model)
            # Not the ORM's insert, which would stamp new times on the rows.
            columns, places = ", ".join(quoted(str(f.column)) for f in fields), ", ".join(["%s"] * len(fields))
            insert = f"INSERT INTO {quoted(model._meta.db_table)} ({columns}) VALUES ({places})"
            with archive.open(_member(model)) as member:
                while lines := list(islice(member, BATCH)):
                    cursor.executemany(insert, [list(map(_stored, fields, json.loads(line))) for line in lines])
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")


def _stored(field: Field, value: Any) -> Any:
    return None if value is None and field.null else field.get_db_prep_value(field.to_python(value), connection)


def _restore_secrets(archive: ZipFile) -> Iterator[str]:
    pems = [archive.read(name) for name in archive.namelist() if name.startswith("keys/")]
    secret_key = archive.read(SECRET_KEY_FILE)
    if not settings.AIOQ_SIGNING_KEYS_ARE_GIVEN:
        for key in parse_keys(b"".join(pems), "The backup's keys").values():
            key.save(settings.AIOQ_SIGNING_KEYS_DIR)
    if read_ledger().kid not in held_signers():
        yield "This node lacks the current signing key. Add the backup's keys/ folder to its keys, or rotate."
    if secret_key.decode() == settings.SECRET_KEY:
        return
    if settings.AIOQ_SECRET_KEY_IS_GIVEN:
        yield "AIOQ_SECRET_KEY is not the backup's, so everyone must sign in again."
    else:
        current = settings.AIOQ_DATA_DIR / SECRET_KEY_FILE
        write_private_file(kept := current.with_suffix(".before-restore"), settings.SECRET_KEY.encode())
        write_private_file(current, secret_key)
        yield f"The backup's secret key is now in use. This folder's earlier one is in {kept}."
