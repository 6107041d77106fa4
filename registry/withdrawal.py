"""Withdrawing, hiding and erasing records. Each is final, and each goes further than the one before."""

from collections.abc import Collection

from django.db import transaction
from django.dispatch import Signal

from aioq.errors import Invalid, Problem
from aioq.formats.canonical import jcs_sha256
from aioq_common import events
from registry.documents import find_record
from registry.erasure import erase_contents
from registry.log.ledger import locked_ledger
from registry.models import Leaf, Record, Withdrawal
from registry.search import totals

MAX_REASON = 1000
# Submissions wait for the log's lock meanwhile.
MAX_AT_ONCE = 1000
# Sent with the records' `keys` in the same transaction, and before the log is locked, so a receiver may lock packs.
records_leaving = Signal()
# Sent once they are withdrawn, in the same transaction, with the log locked.
records_withdrawn = Signal()
# Sent with `cert_ids` before staff confirm. Each receiver returns sentences on what else would change.
describe_withdrawal = Signal()


def state_of(record: Record) -> str:
    return "erased" if record.erased else "hidden" if record.hidden else "withdrawn" if record.withdrawal else "listed"


@transaction.atomic
def withdraw_record(cert_id: str, reason: str, actor: str, *, hide: bool = False, erase: bool = False) -> Record:
    changed = withdraw_records([find_record(cert_id).pk], reason, actor, hide=hide, erase=erase)
    record = find_record(cert_id)
    if not changed:
        raise Invalid(f"{record.cert_id} is already {state_of(record)}.")
    return record


@transaction.atomic
def withdraw_records(keys: Collection[int], reason: str, actor: str, *, hide: bool = False, erase: bool = False) -> int:
    """Returns how many were not that far yet. A record that is hidden already keeps its reason."""
    if len(keys) > MAX_AT_ONCE:
        raise Invalid(f"Choose at most {MAX_AT_ONCE:,} records at a time.")
    hide, reason = hide or erase, " ".join(reason.split())
    records_leaving.send(Record, keys=keys)
    with locked_ledger() as ledger:
        records = list(Record.objects.filter(pk__in=keys).select_related("withdrawal").order_by("pk"))
        due = [record for record in records if not (record.hidden if hide else record.withdrawal)]
        if due and not (0 < len(reason) <= MAX_REASON and reason.isprintable()):
            problem = Problem("reason", f"Give 1 to {MAX_REASON} printable characters. It will be public.")
            raise Invalid("Nothing was withdrawn.", [problem])
        counted = [record for record in due if not record.withdrawal]
        withdrawals = Withdrawal.objects.bulk_create(
            Withdrawal(cert_id=record.cert_id, reason=reason, hidden=hide, withdrawn_at=ledger.now) for record in due
        )
        for record, withdrawal in zip(due, withdrawals, strict=True):
            record.withdrawal = withdrawal
            ledger.append(Leaf.Kind.WITHDRAWAL, record.cert_id, jcs_sha256(withdrawal.document()))
        Record.objects.bulk_update(due, ["withdrawal"], batch_size=200)
        totals.recount(counted)
        events.record(actor, "hide record" if hide else "withdraw record", map(str, due), reason)
        if erase:
            erase_contents(due := [record for record in records if not record.erased])
            events.record(actor, "erase record", map(str, due))
    records_withdrawn.send(Record)
    return len(due)
