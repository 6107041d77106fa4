"""When a retired variant's key becomes public."""

from datetime import datetime

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from aioq.formats.periods import EMBARGO
from itembank.models import BankItem, Epoch, Gate, PoolMember, Status


def published_retired(pack_id: str, now: datetime) -> QuerySet[BankItem]:
    """Those that no attempt can hold any more. It first closes the epochs whose embargo is over."""
    oldest_open = _close_epochs(pack_id, now) + 1
    stays = PoolMember.objects.filter(pack=pack_id, bank_id=OuterRef("bank_id"))
    held = Exists(stays.filter(Q(left_in=None) | Q(left_in__gt=oldest_open)))
    due = Exists(stays) | Q(retired_at__lte=now - EMBARGO)
    retired = BankItem.objects.filter(due, ~held, pack=pack_id, gate=Gate.B, status=Status.RETIRED)
    return retired.order_by("retired_at", "bank_id")


def _close_epochs(pack_id: str, now: datetime) -> int:
    """Returns the number of the last closed one, or 0.

    Closing is stored, since a clock that ran fast and was put right would otherwise reopen attempts whose keys are out.
    """
    epochs = Epoch.objects.filter(pack=pack_id)
    over = epochs.filter(Q(closed=True) | Q(replaced_at__lte=now - EMBARGO))
    last: int = over.aggregate(last=Max("number", default=0))["last"]
    # An update that finds nothing would still wait for SQLite's write lock.
    if (closing := epochs.filter(number__lte=last, closed=False)).exists():
        closing.update(closed=True)
    return last
