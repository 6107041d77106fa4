from django.db import migrations

NAMES = ("model_name", "model_version", "first_model_name", "first_model_version", "operator_name", "operator_url")


def count_again(apps, editor):
    """The sums hold withdrawn, baseline and blank papers. The periodic task builds them anew from the submissions."""
    apps.get_model("evaluation", "ItemStatistics").objects.all().delete()
    apps.get_model("evaluation", "Submission").objects.filter(counted=True, attempt__arms=0).update(counted=False)


def clear_names(apps, editor):
    """These attempts have lost their addresses, and the periodic task will not see them again."""
    unused = apps.get_model("evaluation", "Attempt").objects.filter(closed=True, submission=None)
    unused.update(**dict.fromkeys(NAMES, ""), verified_domain="")


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0005_attempts_by_address")]
    operations = [
        migrations.RunPython(count_again, migrations.RunPython.noop),
        migrations.RunPython(clear_names, migrations.RunPython.noop),
    ]
