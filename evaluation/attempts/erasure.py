"""Finding attempts by e-mail address, and erasing their names and addresses. Token, seed and served ids stay."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from aioq.formats.periods import ATTEMPT_LIFETIME
from aioq_common.immutability import Erasure
from evaluation.models import OTHER_CONTACT, Attempt, Submission
from registry.models import Record

UNUSED_RETENTION = timedelta(days=30)
BATCH = 1000
NO_ADDRESSES = {"email": "", "contact": ""}
NO_NAMES = dict.fromkeys(
    (
        "model_name",
        "model_version",
        "first_model_name",
        "first_model_version",
        "operator_name",
        "operator_url",
        "verified_domain",
    ),
    "",
)
# The operator wrote these, so they may hold an address. Nothing signed depends on them.
REMARKS_ERASURE = Erasure({"registration_id": "", "remarks": '{"ignoredItemIds":[],"notes":[]}'})
ANSWERS_ERASURE = Erasure(
    {"answers": "[]"}, only_if="EXISTS (SELECT 1 FROM registry_record WHERE id = OLD.record_id AND payload = '')"
)


def giving(address: str, column: Literal["email", "contact"] = "email") -> Q:
    """Attempts with this lower-case address, in any letter case. A contact counts only if it is a second address."""
    attempts = Attempt.objects.filter(OTHER_CONTACT if column == "contact" else Q()).values("pk")
    if not address.isascii():
        # SQLite knows the case of ASCII letters only, so this rare address goes without the index.
        return Q(pk__in=attempts.filter(**{f"{column}__iregex": f"^{re.escape(address)}$"}))
    found = attempts.alias(lowered=Lower(column)).filter(lowered=address)
    # Each half has an index.
    return Q(pk__in=found.filter(tallied=False).union(found.filter(tallied=True), all=True))


def attempts_of(address: str, account_id: int | None) -> QuerySet[Attempt]:
    """All that give the address in either place, and all of the account."""
    parts = [giving(address), giving(address, "contact"), *([Q(user=account_id)] if account_id else [])]
    first, *others = (Attempt.objects.filter(part).values("pk") for part in parts)
    return Attempt.objects.filter(pk__in=first.union(*others, all=True))


def attempt_keys(address: str, account_id: int | None) -> list[int]:
    """Oldest first. PostgreSQL has no statistics for these indexes, and would read the table to get that order."""
    return sorted(attempts_of(address, account_id).values_list("pk", flat=True))


def erase_from_attempts(address: str, account_id: int | None) -> int:
    """Returns how many attempts held the address, or were the account's."""
    theirs = attempts_of(address, account_id)
    count = theirs.count()
    mentions = Q(registration_id__icontains=address) | Q(remarks__icontains=address)
    Submission.objects.filter(mentions, attempt__in=theirs).update(**REMARKS_ERASURE.blanks)
    for own in (giving(address), *([Q(user=account_id)] if account_id else [])):
        Attempt.objects.filter(own, submission=None).update(**NO_NAMES)
        Attempt.objects.filter(own).update(**NO_ADDRESSES)
    Attempt.objects.filter(giving(address, "contact")).update(contact="")
    return count


def erase_with_records(records: Sequence[Record], **kwargs: Any) -> None:
    submissions = Submission.objects.filter(record__in=records)
    submissions.update(**REMARKS_ERASURE.blanks, **ANSWERS_ERASURE.blanks)
    Attempt.objects.filter(pk__in=submissions.values("pk")).update(**NO_NAMES, **NO_ADDRESSES)


def clear_unused_attempts(now: datetime) -> int:
    due = Attempt.objects.filter(closed=False, tallied=True, created_at__lte=now - ATTEMPT_LIFETIME - UNUSED_RETENTION)
    total = 0
    while batch := list(due.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            attempts = Attempt.objects.filter(pk__in=batch, closed=False)
            total += attempts.filter(submission=None).update(**NO_NAMES, **NO_ADDRESSES)
            attempts.update(closed=True)
    return total
