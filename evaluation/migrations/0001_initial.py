import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("itembank", "0001_initial"),
        ("registry", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(max_length=40)),
                ("seed", models.CharField(max_length=32)),
                ("served", models.TextField(help_text="The Gate B ids in the paper's order, with spaces between.")),
                ("reference_sha256", models.CharField(blank=True, max_length=64)),
                ("model_name", models.CharField(max_length=120)),
                ("model_version", models.CharField(max_length=80)),
                ("operator_name", models.CharField(max_length=160)),
                ("operator_url", models.CharField(blank=True, max_length=500)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("contact", models.EmailField(blank=True, max_length=254)),
                ("created_at", models.DateTimeField()),
                ("tallied", models.BooleanField(default=False, help_text="Counted in its variants' exposure.")),
                (
                    "closed",
                    models.BooleanField(default=False, help_text="Seen by the task that removes unused addresses."),
                ),
                (
                    "epoch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="itembank.epoch",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="attempts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ItemStatistics",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="statistics",
                        serialize=False,
                        to="itembank.bankitem",
                    ),
                ),
                ("papers", models.BigIntegerField(default=0)),
                ("unreadable", models.BigIntegerField(default=0)),
                ("sum_x", models.BigIntegerField(default=0)),
                ("sum_y", models.BigIntegerField(default=0)),
                ("sum_xx", models.BigIntegerField(default=0)),
                ("sum_yy", models.BigIntegerField(default=0)),
                ("sum_xy", models.BigIntegerField(default=0)),
                ("mean", models.FloatField(default=0)),
                ("unreadable_share", models.FloatField(default=0)),
                ("correlation", models.FloatField(null=True)),
                (
                    "flag",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("everyone", "Everyone gets it"),
                            ("nobody", "Nobody gets it"),
                            ("negative", "Correlates negatively"),
                        ],
                        max_length=8,
                    ),
                ),
            ],
            options={
                "verbose_name": "item statistics",
                "verbose_name_plural": "item statistics",
            },
        ),
        migrations.CreateModel(
            name="ReferenceRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64, unique=True)),
                ("body", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="evaluation.attempt",
                    ),
                ),
                ("answers", models.TextField(help_text="JSON: each served item's `Answer`, in the paper's order.")),
                ("remarks", models.TextField(help_text="JSON: the `ignoredItemIds` and `notes` of the reply.")),
                ("registration_id", models.CharField(blank=True, max_length=200)),
                ("counted", models.BooleanField(default=False, help_text="Included in the item statistics.")),
                ("record", models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to="registry.record")),
            ],
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("user__isnull", False)), fields=["user", "id"], name="attempt_by_user"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(condition=models.Q(("tallied", False)), fields=["id"], name="attempt_untallied"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("closed", False), ("tallied", True)), fields=["created_at"], name="attempt_unclosed"
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("token",), name="one_attempt_per_token"),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(condition=models.Q(("counted", False)), fields=["attempt"], name="submission_uncounted"),
        ),
    ]
