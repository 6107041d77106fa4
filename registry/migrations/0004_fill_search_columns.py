"""Gives stored records their new columns, folds their names anew, and counts them into the totals."""

from types import SimpleNamespace

import orjson
from django.db import migrations

from registry.search import totals
from registry.search.columns import search_columns
from registry.search.names import names_of

BATCH = 2000
COLUMNS = {
    "model_key": "bigint",
    "label_key": "bigint",
    "operator_key": "bigint",
    "names": "text",
    "domain": "text",
    "owner": "text",
    "basis": "bigint",
    "series": "bigint",
    "gate_a": "smallint",
    "gate_b": "smallint",
    "sealed": "boolean",
    "prominence": "smallint",
}
READ = f"""SELECT r.id, r.payload, r.pack_id, r.withdrawal_id, (
        SELECT a.user_id FROM evaluation_submission s JOIN evaluation_attempt a ON a.id = s.attempt_id
        WHERE s.record_id = r.id
    ) FROM registry_record r WHERE r.id > %s ORDER BY r.id LIMIT {BATCH}"""


def insert(editor, table, columns, rows):
    """The ORM would take several times as long."""
    table += f" ({', '.join(columns)})"
    with editor.connection.cursor() as cursor:
        if editor.connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(columns))})", rows)
        else:
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def update(editor, rows):
    with editor.connection.cursor() as cursor:
        if editor.connection.vendor == "sqlite":
            changes = ", ".join(f"{name} = %s" for name in COLUMNS)
            values = [[*(row[name] for name in COLUMNS), row["pk"]] for row in rows]
            cursor.executemany(f"UPDATE registry_record SET {changes} WHERE id = %s", values)
        else:
            changes = ", ".join(f"{name} = new.{name}" for name in COLUMNS)
            types = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
            cursor.execute(
                f"UPDATE registry_record SET {changes} FROM json_to_recordset(%s) AS new(pk bigint, {types}) "
                "WHERE id = new.pk AND id BETWEEN %s AND %s",
                [orjson.dumps(rows).decode(), rows[0]["pk"], rows[-1]["pk"]],
            )


def suffixes(names):
    for key, (name, _) in names.items():
        for start in {word[at : at + 16].encode()[:16] for word in name.split() for at in range(len(word))}:
            yield start, key


def fill(apps, editor):
    names, last = {}, 0
    with editor.connection.cursor() as cursor:
        while stored := cursor.execute(READ, [last]).fetchall():
            rows, counted = [], []
            for last, payload, pack_id, withdrawal_id, account_id in stored:
                row = dict.fromkeys(COLUMNS) | search_columns(orjson.loads(payload), account_id) | {"pk": last}
                rows.append(row)
                if not withdrawal_id:
                    counted.append(SimpleNamespace(**row, pack_id=pack_id))
            update(editor, rows)
            names |= names_of(SimpleNamespace(**row) for row in rows)
            totals.add(counted)
    for model in ("Name", "Suffix"):
        apps.get_model("registry", model).objects.all().delete()
    insert(editor, "registry_name", ("key", "folded", "latest"), ((key, *name) for key, name in names.items()))
    insert(editor, "registry_suffix", ("start", "name_key"), suffixes(names))


class Migration(migrations.Migration):
    dependencies = [("registry", "0003_search_columns"), ("evaluation", "0001_initial")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
