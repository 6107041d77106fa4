from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("registry", "0001_initial")]
    operations = [
        migrations.RunSQL("ALTER TABLE registry_leaf ADD note text", "ALTER TABLE registry_leaf DROP COLUMN note"),
        migrations.RunSQL("UPDATE registry_leaf SET note = 'migrated', kind = kind", migrations.RunSQL.noop),
    ]
