"""The moderators' queue of messages."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from aioq.formats.canonical import sha256_hex
from aioq_common import events
from aioq_common.mail import send_to_staff, staff_with
from aioq_site.models import Message

RETENTION = timedelta(days=90)
# Past this many messages in an hour, the periodic task announces them together.
ANNOUNCED_SINGLY = 20


def receive(text: str, email: str, cert_id: str) -> None:
    """A repeat of a message that still waits is dropped."""
    fingerprint = sha256_hex(repr((text, email, cert_id)).encode())
    values = {"text": text, "email": email, "cert_id": cert_id}
    _, new = Message.objects.get_or_create(fingerprint=fingerprint, handled_at=None, defaults=values)
    recent = Message.objects.filter(received_at__gt=timezone.now() - timedelta(hours=1))
    if new and recent[: ANNOUNCED_SINGLY + 1].count() <= ANNOUNCED_SINGLY:
        announce()


def waiting() -> QuerySet[Message]:
    return Message.objects.filter(handled_at=None)


def announce() -> int:
    """Mails the moderators of new messages, and returns their number. If that fails, the next call tries again.

    The mail has neither a sender's words nor their address, since erasure cannot reach a mailbox.
    """
    if not (recipients := staff_with("aioq_site.change_message")):
        return 0
    with transaction.atomic():
        new = dict(waiting().filter(announced=False).select_for_update().values_list("pk", "cert_id")[:500])
        Message.objects.filter(pk__in=new).update(announced=True)
    records = sorted(set(new.values()) - {""})
    if new and not send_to_staff("new_messages", recipients, count=len(new), records=records):
        Message.objects.filter(pk__in=new).update(announced=False)
        return 0
    return len(new)


@transaction.atomic
def mark_handled(messages: QuerySet[Message], actor: str) -> int:
    due = messages.filter(handled_at=None)
    events.record(actor, "handle", map(str, due.select_for_update().only("pk")))
    return due.update(handled_at=timezone.now())


def delete_old() -> int:
    return Message.objects.filter(handled_at__lte=timezone.now() - RETENTION).delete()[0]
