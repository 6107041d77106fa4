"""Finding attempts by e-mail address, and erasing their names and addresses. Token, seed and served ids stay."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, Literal

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from aioq.formats.periods import ATTEMPT_LIFETIME
from aioq_common.immutability import Erasure
from evaluation.models import OTHER_CONTACT, Attempt, Submission
from registry.models import Record

Column = Literal["email", "contact"]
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


def _giving(address: str, column: Column) -> list[QuerySet[Attempt]]:
    """In parts, of which each has an index."""
    attempts = Attempt.objects.filter(OTHER_CONTACT if column == "contact" else Q()).alias(lowered=Lower(column))
    found = attempts.filter(lowered=address)
    if connection.vendor == "sqlite" and not address.isascii():
        # SQLite knows the case of ASCII letters only, so its index finds just the part before the first other one.
        start = "".join(takewhile(str.isascii, address))
        whole = Q(**{f"{column}__iregex": f"^{re.escape(address)}$"})
        found = attempts.filter(whole, lowered__range=(start, f"{start}\U0010ffff"))
    return [found.filter(tallied=False), found.filter(tallied=True)]


def _theirs(address: str, account_id: int | None) -> list[QuerySet[Attempt]]:
    of_account = [Attempt.objects.filter(user=account_id)] if account_id else []
    return [*_giving(address, "email"), *_giving(address, "contact"), *of_account]


def _in_any(parts: list[QuerySet[Attempt]]) -> Q:
    first, *others = (part.values("pk") for part in parts)
    return Q(pk__in=first.union(*others, all=True) if others else first)


def giving(address: str, column: Column = "email") -> Q:
    """Attempts with this lower-case address, in any letter case. A contact counts only if it is a second address."""
    return _in_any(_giving(address, column))


def attempts_of(address: str, account_id: int | None) -> QuerySet[Attempt]:
    """All that give the address in either place, and all of the account."""
    return Attempt.objects.filter(_in_any(_theirs(address, account_id)))


def attempt_keys(address: str, account_id: int | None, newest: int | None = None) -> list[int]:
    """Oldest first. Each index is read from its end, so a few cost the same however many there are."""
    parts = (part.order_by("-pk").values_list("pk", flat=True)[:newest] for part in _theirs(address, account_id))
    return sorted({key for part in parts for key in part}, reverse=True)[:newest][::-1]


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
