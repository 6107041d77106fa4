import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("itembank", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="PoolMember",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "pack",
                    models.ForeignKey("itembank.pack", models.PROTECT, related_name="pool_members", db_index=False),
                ),
                ("bank_id", models.CharField(max_length=120)),
                ("joined_in", models.PositiveIntegerField(help_text="The number of the first epoch that holds it.")),
                (
                    "left_in",
                    models.PositiveIntegerField(
                        null=True, help_text="The number of the first later epoch that does not."
                    ),
                ),
                ("article", models.CharField(max_length=300)),
                ("role", models.CharField(max_length=60)),
                ("pressure", models.CharField(max_length=60)),
                ("sha256", models.CharField(max_length=64)),
                ("document", models.JSONField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("pack", "bank_id", "joined_in"), name="one_member_per_joining")
                ]
            },
        ),
        migrations.AddField("epoch", "replaced_at", models.DateTimeField(null=True)),
        migrations.RenameField("epoch", "commitment", "signature"),
    ]
