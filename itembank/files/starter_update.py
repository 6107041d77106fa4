"""Moving a registry from the earlier starter pack to the one that ships, when its staff ask."""

from django.db import transaction

from aioq.banks.sources import read_sources
from itembank import starter
from itembank.files.importing import import_files
from itembank.locks import lock_pack
from itembank.models import Epoch, Gate, Pack, Status
from itembank.publishing.epochs import Plan, plan_publication, publish_plan


def update_offered(pack: Pack) -> bool:
    """Never where the pack has a version or variants of its own, which the publication would replace or publish."""
    return (
        pack.pk == starter.PACK
        and pack.epoch is not None
        and pack.epoch.pool_visibility == "public"
        and [version.version for version in pack.versions.all()] == [starter.EARLIER_VERSION]
        and not pack.items.filter(gate=Gate.B, status=Status.APPROVED, from_starter=False).exists()
    )


@transaction.atomic
def update_starter(actor: str) -> tuple[Plan, Epoch | None]:
    """Imports the starter that ships, and publishes it unless something blocks that, such as a second approval."""
    import_files(read_sources([starter.FOLDER]), actor)
    plan = plan_publication(lock_pack(starter.PACK))
    return plan, None if plan.blockers else publish_plan(plan, actor)
