from typing import Any

from django.db import migrations
from django.db.migrations.exceptions import IrreversibleError


def share_pools(apps: Any, editor: Any) -> None:
    """Turns each epoch's copy of its pool into members. It reads one epoch at a time, since each may be large."""
    epochs, member = apps.get_model("itembank", "Epoch").objects, apps.get_model("itembank", "PoolMember")
    for pk in list(epochs.order_by("pack", "number").values_list("pk", flat=True)):
        epoch = epochs.get(pk=pk)
        # The hashes that were signed, and not ones computed again.
        hashes = {entry["id"]: entry["sha256"] for entry in epoch.signature.pop("hashes")}
        present = member.objects.filter(pack=epoch.pack_id, left_in=None)
        before = dict(present.values_list("bank_id", "sha256"))
        leaving = [bank_id for bank_id, sha256 in before.items() if hashes.get(bank_id) != sha256]
        present.filter(bank_id__in=leaving).update(left_in=epoch.number)
        joining = (
            member(
                pack_id=epoch.pack_id,
                bank_id=variant["id"],
                joined_in=epoch.number,
                article=variant["article"],
                role=variant["axes"]["role"],
                pressure=variant["axes"]["pressure"],
                sha256=hashes[variant["id"]],
                document=variant,
            )
            for variant in epoch.pool
            if before.get(variant["id"]) != hashes[variant["id"]]
        )
        member.objects.bulk_create(joining, batch_size=500)
        epochs.filter(pk=pk).update(signature=epoch.signature, pool=[])
        epochs.filter(pack=epoch.pack_id, number=epoch.number - 1).update(replaced_at=epoch.created_at)


def refuse_to_lose_pools(apps: Any, editor: Any) -> None:
    if apps.get_model("itembank", "Epoch").objects.exists():
        raise IrreversibleError("Published epochs cannot go back. Restore a backup instead.")


class Migration(migrations.Migration):
    dependencies = [("itembank", "0002_pool_members")]

    operations = [migrations.RunPython(share_pools, refuse_to_lose_pools)]
