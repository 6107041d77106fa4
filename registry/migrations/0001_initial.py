import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Name",
            fields=[
                ("key", models.BigAutoField(primary_key=True, serialize=False)),
                ("folded", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="SigningKey",
            fields=[
                ("kid", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("x", models.CharField(max_length=43)),
                ("legacy_only", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Suffix",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "start", "name_key", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("start", models.BinaryField(help_text="UTF-8, cut off at LENGTH bytes.")),
                ("name_key", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Leaf",
            fields=[
                ("index", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("commitment", "Commitment"), ("record", "Record"), ("withdrawal", "Withdrawal")],
                        max_length=10,
                    ),
                ),
                ("subject", models.CharField(max_length=100)),
                ("body", models.TextField()),
                (
                    "subtrees",
                    models.BinaryField(help_text="The hashes of the subtrees that this leaf completed, by level."),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["subject"], name="leaf_by_subject")],
            },
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cert_id", models.CharField(max_length=40)),
                ("reason", models.TextField()),
                ("hidden", models.BooleanField()),
                ("withdrawn_at", models.DateTimeField()),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("hidden", True)), fields=["cert_id"], name="withdrawal_hidden")
                ],
            },
        ),
        migrations.CreateModel(
            name="LogHead",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("origin", models.CharField(max_length=300)),
                ("size", models.BigIntegerField(default=0)),
                ("peaks", models.BinaryField(default=b"")),
                (
                    "key",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.signingkey",
                    ),
                ),
            ],
            options={
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_log_head")],
            },
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("cert_id", models.CharField(max_length=40, verbose_name="id")),
                ("payload", models.TextField(help_text="The signed message.")),
                ("signature", models.CharField(max_length=86)),
                (
                    "document_type",
                    models.CharField(
                        choices=[("score-report", "score-report"), ("certificate", "certificate")], max_length=12
                    ),
                ),
                ("pack_id", models.CharField(max_length=80, verbose_name="pack")),
                ("trust_level", models.CharField(blank=True, max_length=10)),
                ("model_key", models.BigIntegerField()),
                ("operator_key", models.BigIntegerField()),
                ("names", models.TextField(help_text="Both names, folded, a line each.")),
                ("until", models.DateTimeField(null=True)),
                ("revoked", models.BooleanField(default=False)),
                ("marked_outdated", models.BooleanField(default=False)),
                (
                    "key",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.signingkey",
                    ),
                ),
                (
                    "withdrawal",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.withdrawal",
                    ),
                ),
            ],
            options={
                "permissions": [("withdraw_record", "Can withdraw a record")],
                "indexes": [
                    models.Index(fields=["id", "names"], name="record_names"),
                    models.Index(fields=["pack_id", "id"], name="record_by_pack"),
                    models.Index(fields=["trust_level", "id"], name="record_by_trust"),
                    models.Index(fields=["model_key", "id", "pack_id", "trust_level"], name="record_by_model"),
                    models.Index(fields=["operator_key", "id", "pack_id", "trust_level"], name="record_by_operator"),
                    models.Index(fields=["operator_key", "model_key", "id"], name="record_by_pair"),
                    models.Index(
                        condition=models.Q(("document_type", "certificate")), fields=["id"], name="record_legacy"
                    ),
                    models.Index(
                        condition=models.Q(("withdrawal__isnull", False)), fields=["id"], name="record_withdrawn"
                    ),
                    models.Index(
                        condition=models.Q(("marked_outdated", False)), fields=["until"], name="record_unmarked"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("cert_id",), name="one_record_per_id")],
            },
        ),
    ]
