import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0004_recent_attempts"),
        ("itembank", "0008_public_versions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                django.db.models.functions.text.Lower("email"),
                models.F("id"),
                condition=models.Q(("tallied", True)),
                name="attempt_by_email",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                django.db.models.functions.text.Lower("contact"),
                models.F("id"),
                condition=models.Q(("tallied", True), models.Q(("contact", models.F("email")), _negated=True)),
                name="attempt_by_contact",
            ),
        ),
    ]
