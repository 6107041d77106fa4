"""How often each variant was drawn. It is counted afterwards, so that starting an attempt is one insert."""

from collections import Counter, defaultdict

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from evaluation.models import Attempt
from itembank import schemas
from itembank.documents import find_pack, retired_variant
from itembank.locks import lock_packs
from itembank.models import BankItem
from itembank.publishing.embargo import published_retired

BATCH = 1000


def tally_exposure() -> None:
    while Attempt.objects.filter(tallied=False).exists() and _tally_batch() == BATCH:
        pass


@transaction.atomic
def _tally_batch() -> int:
    # Under the packs' locks, two tallies take turns and neither can deadlock with a publication.
    lock_packs()
    served = dict(Attempt.objects.filter(tallied=False).order_by("pk").values_list("pk", "served")[:BATCH])
    by_count = defaultdict(list)
    for bank_id, count in Counter(" ".join(served.values()).split()).items():
        by_count[count].append(bank_id)
    for count, bank_ids in by_count.items():
        BankItem.objects.filter(bank_id__in=bank_ids).update(exposure_count=F("exposure_count") + count)
    return Attempt.objects.filter(pk__in=served).update(tallied=True)


def retired_pool(pack_id: str) -> schemas.RetiredPool:
    """The retired variants whose keys are public, with final counts."""
    pack = find_pack(pack_id)
    published = published_retired(pack.pk, timezone.now())
    if Attempt.objects.filter(tallied=False, epoch__closed=True).exists():
        tally_exposure()
    items = [retired_variant(variant) for variant in published]
    return {"packId": pack.pk, "set": "private-gate-b-retired", "count": len(items), "items": items}
