from typing import Any

from django.db import migrations


def place_served_variants(apps: Any, editor: Any) -> None:
    served = apps.get_model("itembank", "PoolMember").objects.values("bank_id")
    apps.get_model("itembank", "BankItem").objects.filter(bank_id__in=served).update(placement="open")


class Migration(migrations.Migration):
    dependencies = [("itembank", "0005_sealed_pool")]

    operations = [migrations.RunPython(place_served_variants, migrations.RunPython.noop)]
