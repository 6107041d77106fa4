from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("itembank", "0003_share_pools")]

    # SQLite copies the table to add a column that has a default, so that comes after the pools are gone.
    operations = [
        migrations.RemoveField("epoch", "pool"),
        migrations.AlterField(
            "epoch", "signature", models.JSONField(help_text="The signature fields of its commitment.")
        ),
        migrations.AddField(
            "epoch",
            "closed",
            models.BooleanField(
                default=False, help_text="Its keys may be public, so no attempt on it can be submitted."
            ),
        ),
    ]
