from django.db import transaction

from aioq.errors import Invalid, Problem
from aioq.formats.canonical import jcs_sha256
from aioq_common import events
from registry.documents import find_record
from registry.log.ledger import locked_ledger
from registry.models import Leaf, Record, Withdrawal
from registry.search import totals

MAX_REASON = 1000


@transaction.atomic
def withdraw_record(cert_id: str, reason: str, actor: str, *, hide: bool = False) -> Record:
    """A withdrawal is final, but a withdrawn record can still be hidden later."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON or not reason.isprintable():
        problem = Problem("reason", f"Give 1 to {MAX_REASON} printable characters. It will be public.")
        raise Invalid("The record was not withdrawn.", [problem])
    with locked_ledger() as ledger:
        record = find_record(cert_id)
        if record.hidden or (record.withdrawal and not hide):
            raise Invalid(f"{record.cert_id} is already {'hidden' if record.hidden else 'withdrawn'}.")
        record.withdrawal = withdrawal = Withdrawal.objects.create(
            cert_id=record.cert_id, reason=reason, hidden=hide, withdrawn_at=ledger.now
        )
        record.save(update_fields=["withdrawal"])
        totals.recount([record])
        ledger.append(Leaf.Kind.WITHDRAWAL, record.cert_id, jcs_sha256(withdrawal.document()))
    events.record(actor, "hide record" if hide else "withdraw record", [record.cert_id], reason)
    return record
