from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("itembank", "0007_item_notes"),
    ]

    operations = [
        # The versions that exist were public, and stay so.
        migrations.AddField(
            model_name="packversion",
            name="public",
            field=models.BooleanField(
                default=True,
                help_text="Shown on the site and in the API. Publishing an epoch of it makes it public for good.",
            ),
        ),
        migrations.AlterField(
            model_name="packversion",
            name="public",
            field=models.BooleanField(
                default=False,
                help_text="Shown on the site and in the API. Publishing an epoch of it makes it public for good.",
            ),
        ),
    ]
