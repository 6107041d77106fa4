from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0003_studies"),
        ("itembank", "0007_item_notes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("closed", False), ("user__isnull", False)),
                fields=["user", "created_at"],
                name="attempt_recent_by_user",
            ),
        ),
    ]
