"""One backup format for SQLite and PostgreSQL, so that restoring is also how a site moves between them.

It is a zip: `manifest.json`, a JSON Lines file for each table, and the secrets as a data folder holds them.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Field, Model
from django.utils import timezone

from aioq.errors import Invalid
from aioq.formats.canonical import timestamp
from aioq.private_files import staged_file
from aioq_common.location import database_location, has_secret_key
from aioq_common.migrating import UNFINISHED
from aioq_site.configuration.environment import SECRET_KEY_FILE
from registry.log.keyring import held_signers, require_node_folder
from registry.models import LogHead, Record

BATCH = 200
MANIFEST = "manifest.json"


class Summary(NamedTuple):
    records: int
    notes: list[str]


class Schema:
    """The tables as a set of migrations leaves them, whatever today's models say."""

    def __init__(self, migrations: Iterable[str]) -> None:
        loader = MigrationLoader(None)
        known = {".".join(node): node for node in loader.graph.nodes}
        self.migrations = sorted(migrations)
        self.unknown = [name for name in self.migrations if name not in known]
        self.nodes = [known[name] for name in self.migrations if name in known]
        self.apps = loader.project_state(self.nodes).apps
        models = self.apps.get_models(include_auto_created=True)
        self.models = [model for model in models if model._meta.managed and not model._meta.proxy]

    @classmethod
    def of_database(cls) -> Self:
        return cls(map(".".join, MigrationRecorder(connection).applied_migrations().keys() - {UNFINISHED}))

    def document(self) -> dict[str, Any]:
        columns = {model._meta.db_table: [field.column for field in stored_fields(model)] for model in self.models}
        return {"migrations": self.migrations, "columns": columns}


def stored_fields(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def member_name(model: type[Model]) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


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


def write_backup(path: Path, *, move: bool = False) -> Summary:
    """Saves the database as it is, also one that an earlier version left and that is yet to be migrated."""
    if path.exists():
        raise Invalid(f"{path} exists. Give a new file name.")
    require_node_folder()
    with staged_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        schema = Schema.of_database()
        if schema.unknown:
            raise Invalid("A later version of aioq has migrated this database. Back up with that version.")
        kid, records = LogHead.objects.values_list("key", flat=True).first(), Record.objects.count()
        if kid is None:
            raise Invalid(f"The registry in {database_location()} was never served, so nothing was saved.")
        manifest = {"takenAt": timestamp(timezone.now()), "move": move, "schema": schema.document()}
        archive.writestr(MANIFEST, json.dumps(manifest))
        keys = held_signers()
        archive.writestr(SECRET_KEY_FILE, settings.SECRET_KEY)
        for key in keys.values():
            archive.writestr(f"keys/{key.public.kid}.pem", key.pem)
        for model in schema.models:
            _write_table(archive, model)
    notes = [] if kid in keys else ["This node does not hold the current signing key, so the backup lacks it."]
    if not has_secret_key():
        notes.append("AIOQ_SECRET_KEY is not set as it is for `serve`, so the backup lacks the site's secret key.")
    return Summary(records, notes)


def _write_table(archive: ZipFile, model: type[Model]) -> None:
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in stored_fields(model)))
    with archive.open(member_name(model), "w", force_zip64=True) as member:
        for row in rows.iterator(BATCH):
            member.write(json.dumps(row, default=_as_text).encode() + b"\n")
