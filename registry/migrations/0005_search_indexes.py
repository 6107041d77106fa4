from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("registry", "0004_fill_search_columns")]

    operations = [
        migrations.AddIndex("record", models.Index(fields=["id", "names"], name="record_names")),
        migrations.AddIndex("record", models.Index(fields=["operator_key", "model_key", "id"], name="record_by_pair")),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["model_key", "id", "pack_id", "trust_level", "document_type", "domain", "basis", "names"],
                name="record_of_model",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=[
                    "label_key",
                    "id",
                    "pack_id",
                    "trust_level",
                    "document_type",
                    "domain",
                    "model_key",
                    "operator_key",
                    "names",
                ],
                name="record_of_label",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=[
                    "operator_key",
                    "id",
                    "pack_id",
                    "trust_level",
                    "document_type",
                    "domain",
                    "names",
                ],
                name="record_of_operator",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("withdrawal", None)),
                fields=["series", "id", "owner", "gate_a", "gate_b", "withdrawal"],
                name="record_by_series",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("owner__isnull", False)),
                fields=["owner", "model_key", "id"],
                name="record_by_owner",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("domain__isnull", False)),
                fields=["domain", "id", "pack_id", "trust_level", "document_type", "names"],
                name="record_by_domain",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("domain__isnull", False)),
                fields=["domain", "operator_key"],
                name="record_domain_names",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("domain__isnull", False)), fields=["id", "pack_id"], name="record_verified"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(condition=models.Q(("domain", None)), fields=["id"], name="record_unverified"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("document_type", "study")), fields=["id", "pack_id"], name="record_study"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["prominence", "id"],
                condition=models.Q(prominence__isnull=False, withdrawal=None),
                name="record_prominent",
            ),
        ),
        migrations.AddIndex(
            model_name="total",
            index=models.Index(
                condition=models.Q(("list_key__isnull", False)), fields=["list_key", "newest"], name="total_by_list"
            ),
        ),
    ]
