from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0005_search_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="record",
            name="erased_sha256",
            field=models.CharField(help_text="Of the payload, once that is erased.", max_length=64, null=True),
        ),
    ]
