from django.db import migrations


def add_index(apps, editor):
    how = "CONCURRENTLY" if editor.connection.vendor == "postgresql" else ""
    editor.execute(f"CREATE INDEX {how} leaf_note ON registry_leaf (note)")


def drop_index(apps, editor):
    editor.execute("DROP INDEX leaf_note")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("aioq_common", "0001_column")]
    operations = [migrations.RunPython(add_index, drop_index)]
