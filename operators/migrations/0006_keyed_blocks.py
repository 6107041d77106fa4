from typing import Any

from django.db import migrations, models


def clear_erased_addresses(apps: Any, editor: Any) -> None:
    apps.get_model("operators", "Block").objects.filter(address="").update(address=None)
    # PostgreSQL alters no table whose deferred checks are still to run.
    editor.connection.check_constraints(["operators_block"])


class Migration(migrations.Migration):
    dependencies = [("operators", "0005_user_language")]

    operations = [
        migrations.RemoveField("block", "sha256"),
        migrations.AlterField("block", "address", models.EmailField(max_length=254, null=True)),
        migrations.RunPython(clear_erased_addresses),
        migrations.AlterField("block", "address", models.EmailField(max_length=254, null=True, unique=True)),
        migrations.AddField("block", "address_hash", models.CharField(db_index=True, max_length=64, null=True)),
        migrations.AddField(
            "block",
            "key_fingerprint",
            models.CharField(blank=True, help_text="Of the secret key that made the hash.", max_length=64),
        ),
    ]
