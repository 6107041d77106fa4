"""Destroying a hidden record's contents. Its id, its hash and its withdrawal stay, so the audit holds."""

from collections.abc import Sequence

from django.db import transaction
from django.dispatch import Signal

from aioq_common.free_space import empty_write_ahead_log
from aioq_common.immutability import Erasure
from registry.models import Name, Record, Suffix

RECORD_ERASURE = Erasure(
    {
        **dict.fromkeys(("payload", "signature", "trust_level", "names"), ""),
        **dict.fromkeys(("model_key", "operator_key"), 0),
        **dict.fromkeys(
            ("label_key", "domain", "owner", "basis", "series", "gate_a", "gate_b", "sealed", "prominence")
        ),
    },
    also_sets=("erased_sha256",),
    # The record is hidden, and the hash that stays is the logged one.
    only_if="""
        EXISTS (SELECT 1 FROM registry_withdrawal WHERE id = NEW.withdrawal_id AND cert_id = OLD.cert_id AND hidden)
        AND EXISTS (
            SELECT 1 FROM registry_leaf WHERE subject = OLD.cert_id AND kind = 'record'
            AND substr(body, length(body) - 65, 64) = NEW.erased_sha256
        )""",
)
# Sent with `records`, in the same transaction, for the apps that hold more about them.
records_erased = Signal()


def erase_contents(records: Sequence[Record]) -> None:
    """Call it under the log's lock, which keeps a new record from counting on a name that goes."""
    labels, operators = {record.label_key or 0 for record in records}, {record.operator_key for record in records}
    for record in records:
        Record.objects.filter(pk=record.pk).update(**RECORD_ERASURE.blanks, erased_sha256=record.sha256)
    for column, keys in (("label_key", labels), ("operator_key", operators)):
        for name in Name.objects.filter(pk__in=keys):
            if not Record.objects.filter(**{column: name.key}).exists():
                Suffix.objects.filter(name_key=name.key, start__in=[each.start for each in Suffix.of(name)]).delete()
                name.delete()
    records_erased.send(Record, records=records)
    transaction.on_commit(empty_write_ahead_log, robust=True)
