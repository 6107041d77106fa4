from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0002_study_kind"),
    ]

    operations = [
        migrations.CreateModel(
            name="Total",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        help_text="A hash of what the records share.", primary_key=True, serialize=False
                    ),
                ),
                (
                    "list_key",
                    models.BigIntegerField(help_text="A hash that names the list in which it is shown.", null=True),
                ),
                (
                    "newest",
                    models.BigIntegerField(
                        help_text="A record's key. Of results and sealed scores, only this is kept true."
                    ),
                ),
                ("count", models.BigIntegerField()),
                ("sum_a", models.BigIntegerField()),
                ("sum_b", models.BigIntegerField()),
                ("low_a", models.SmallIntegerField()),
                ("low_b", models.SmallIntegerField()),
                ("high_a", models.SmallIntegerField()),
                ("high_b", models.SmallIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="name",
            name="latest",
            field=models.BigIntegerField(default=0, help_text="No record of this name has a higher key."),
        ),
        migrations.RemoveIndex(
            model_name="record",
            name="record_by_model",
        ),
        migrations.RemoveIndex(
            model_name="record",
            name="record_by_operator",
        ),
        migrations.AddField(
            model_name="record",
            name="basis",
            field=models.BigIntegerField(help_text="Equal for records that can be compared.", null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="domain",
            field=models.CharField(max_length=253, null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="gate_a",
            field=models.SmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="gate_b",
            field=models.SmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="label_key",
            field=models.BigIntegerField(help_text="The `Name` of the model with its version.", null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="owner",
            field=models.CharField(help_text="The domain, or else the account.", max_length=253, null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="sealed",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="series",
            field=models.BigIntegerField(help_text="Equal for records whose scores may be averaged.", null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="prominence",
            field=models.SmallIntegerField(
                help_text="2 if verified, else 1. Empty where the home page leaves it out.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="record",
            name="names",
            field=models.TextField(help_text="The model with its version, and the operator: folded, a line each."),
        ),
        # Building these anew is quicker than updating them row by row.
        migrations.RemoveIndex("record", "record_names"),
        migrations.RemoveIndex("record", "record_by_pack"),
        migrations.RemoveIndex("record", "record_by_trust"),
        migrations.RemoveIndex("record", "record_by_pair"),
    ]
