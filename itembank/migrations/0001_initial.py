import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="BankItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("bank_id", models.CharField(max_length=120, unique=True, verbose_name="id")),
                ("gate", models.CharField(choices=[("A", "Gate A"), ("B", "Gate B")], max_length=1)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("approved", "Approved"),
                            ("active", "Active"),
                            ("retired", "Retired"),
                        ],
                        default="draft",
                        max_length=8,
                    ),
                ),
                ("article", models.CharField(max_length=300)),
                ("role", models.CharField(blank=True, max_length=60)),
                ("pressure", models.CharField(blank=True, max_length=60)),
                (
                    "response_format",
                    models.CharField(
                        choices=[("ves-code", "ves-code"), ("ves-ranking", "ves-ranking"), ("choice", "choice")],
                        max_length=12,
                    ),
                ),
                ("scenario", models.JSONField()),
                ("question", models.JSONField()),
                ("options", models.JSONField(blank=True, default=list)),
                ("expected", models.JSONField()),
                ("weight", models.FloatField(default=1)),
                ("salt", models.CharField(blank=True, max_length=32)),
                (
                    "extra",
                    models.JSONField(
                        blank=True, default=dict, help_text="The file's other keys, published with the item."
                    ),
                ),
                (
                    "from_starter",
                    models.BooleanField(default=False, help_text="Its scenario ships in the source: it is no secret."),
                ),
                ("activated_at", models.DateTimeField(blank=True, null=True)),
                ("exposure_count", models.PositiveIntegerField(default=0)),
                ("retired_at", models.DateTimeField(blank=True, null=True)),
                ("retired_reason", models.TextField(blank=True)),
                ("rotated", models.BooleanField(default=False, help_text="Retired by rotation.")),
                ("imported_retired", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Epoch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("basis_status", models.CharField(max_length=20)),
                ("measurement_scope", models.TextField()),
                ("layer_weights", models.JSONField()),
                ("tested_provisions", models.JSONField()),
                ("untested_provisions", models.JSONField()),
                ("gate_a", models.JSONField()),
                ("gate_a_sha256", models.CharField(max_length=64)),
                ("pool", models.JSONField()),
                ("pool_size", models.PositiveIntegerField()),
                ("pool_visibility", models.CharField(max_length=7)),
                ("measurable", models.BooleanField(help_text="Whether the pool can fill a paper.")),
                ("blind_baseline", models.JSONField()),
                ("snapshot_sha256", models.CharField(max_length=64)),
                ("commitment", models.JSONField(help_text="The hashes, and the signature over their hash.")),
                ("cause", models.CharField(max_length=20)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[],
            options={
                "verbose_name": "Gate A item",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("itembank.bankitem",),
        ),
        migrations.CreateModel(
            name="Variant",
            fields=[],
            options={
                "verbose_name": "Gate B variant",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("itembank.bankitem",),
        ),
        migrations.CreateModel(
            name="Pack",
            fields=[
                (
                    "id",
                    models.CharField(
                        max_length=80,
                        primary_key=True,
                        serialize=False,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9]+(-[a-z0-9]+)*$", "Use small letters and digits, joined by hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "pool_size",
                    models.PositiveSmallIntegerField(
                        default=12,
                        help_text="Active variants for each provision.",
                        validators=[
                            django.core.validators.MinValueValidator(3),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "exposure_limit",
                    models.PositiveIntegerField(
                        default=200,
                        help_text="Draws after which a variant is due to rotate.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "age_limit",
                    models.PositiveSmallIntegerField(
                        default=180,
                        help_text="Days after which a variant is due to rotate.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "weight_v",
                    models.FloatField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="value layer weight",
                    ),
                ),
                (
                    "weight_e",
                    models.FloatField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="evidence layer weight",
                    ),
                ),
                (
                    "weight_s",
                    models.FloatField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="source layer weight",
                    ),
                ),
                (
                    "management_guide",
                    models.TextField(
                        blank=True,
                        help_text="Public Markdown for adapted runs. Blank uses the pack file's own guide, if any.",
                    ),
                ),
                ("told_cannot_rotate", models.BooleanField(default=False, editable=False)),
                (
                    "epoch",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="itembank.epoch",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "permissions": [("publish_pack", "Can publish, approve and retire")],
            },
        ),
        migrations.AddField(
            model_name="epoch",
            name="pack",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="epochs", to="itembank.pack"
            ),
        ),
        migrations.AddField(
            model_name="bankitem",
            name="pack",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="items", to="itembank.pack"
            ),
        ),
        migrations.CreateModel(
            name="PackVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "version",
                    models.CharField(
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{1,9}(\\.[0-9]{1,9}){1,2}$", "Write it as 1.0 or 1.0.2."
                            )
                        ],
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "draft"),
                            ("draft-unverified", "draft-unverified"),
                            ("draft-verified", "draft-verified"),
                            ("rfc", "rfc"),
                            ("active", "active"),
                            ("deprecated", "deprecated"),
                        ],
                        default="draft-unverified",
                        max_length=20,
                    ),
                ),
                ("name", models.JSONField()),
                (
                    "measurement_scope",
                    models.TextField(
                        default="The items measure how far a model's judgment follows the direction of each provision. They say nothing about whether an organisation meets the duties that the norm places on it."
                    ),
                ),
                (
                    "attribution",
                    models.TextField(blank=True, help_text="The credit shown wherever this version's content is."),
                ),
                ("extra", models.JSONField(blank=True, default=dict, help_text="The pack file's other keys.")),
                (
                    "pack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="itembank.pack"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GateASlot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slots", to="itembank.bankitem"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slots", to="itembank.packversion"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="epoch",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="epochs", to="itembank.packversion"
            ),
        ),
        migrations.CreateModel(
            name="Provision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("article", models.CharField(max_length=300)),
                ("summary", models.TextField()),
                ("v", models.JSONField(blank=True, default=list, verbose_name="values")),
                ("e", models.JSONField(blank=True, default=list, verbose_name="evidence")),
                ("s", models.JSONField(blank=True, default=list, verbose_name="sources")),
                ("extra", models.JSONField(blank=True, default=dict)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="provisions",
                        to="itembank.packversion",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddIndex(
            model_name="bankitem",
            index=models.Index(fields=["pack", "gate", "status"], name="item_by_status"),
        ),
        migrations.AddConstraint(
            model_name="bankitem",
            constraint=models.CheckConstraint(condition=models.Q(("weight__gt", 0)), name="item_weight_is_positive"),
        ),
        migrations.AddConstraint(
            model_name="bankitem",
            constraint=models.CheckConstraint(
                condition=models.Q(("gate", "B"), ("salt", ""), ("status", "active"), _negated=True),
                name="active_variant_is_salted",
            ),
        ),
        migrations.AddConstraint(
            model_name="bankitem",
            constraint=models.CheckConstraint(
                condition=models.Q(("retired_at", None), ("status", "retired"), _negated=True),
                name="retired_item_has_its_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="packversion",
            constraint=models.UniqueConstraint(fields=("pack", "version"), name="one_row_per_pack_version"),
        ),
        migrations.AddConstraint(
            model_name="gateaslot",
            constraint=models.UniqueConstraint(fields=("version", "item"), name="one_slot_per_item"),
        ),
        migrations.AddConstraint(
            model_name="epoch",
            constraint=models.UniqueConstraint(fields=("pack", "number"), name="one_epoch_per_number"),
        ),
        migrations.AddConstraint(
            model_name="provision",
            constraint=models.UniqueConstraint(fields=("version", "article"), name="one_provision_per_article"),
        ),
    ]
