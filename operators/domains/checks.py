"""Checking a DNS proof, when its owner asks and once a day, and letting it lapse."""

import time
from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from aioq.formats.periods import CLOCK_SKEW
from aioq_common.mail import send_notice
from operators.domains.claims import choose_if_none, lock_account, record_event
from operators.domains.lookup import Outcome, look_up
from operators.models import Domain

CHECK_INTERVAL = timedelta(days=1)
MISSING_LIMIT = timedelta(days=7)
UNANSWERED_LIMIT = timedelta(days=30)
# The other periodic tasks may wait for this one. What it leaves is first in the next round.
ROUND_SECONDS = 60
_ACTOR = "DNS check"


def check_domain(domain: Domain) -> Outcome:
    # No lock is held while DNS is asked, so the row is read again afterwards.
    outcome = look_up(domain.record_name, domain.record_value)
    with transaction.atomic():
        lock_account(domain.user_id)
        if (stored := Domain.objects.select_related("user").filter(pk=domain.pk).first()) is None:
            return outcome
        was_proven, was_found, was_missing = stored.proven, stored.found_at, stored.missing_since
        _apply(stored, outcome, timezone.now())
        stored.save()
        if stored.proven != was_proven:
            record_event(_ACTOR, "prove" if stored.proven else "lapse", stored)
        if stored.proven and not was_found:
            choose_if_none(stored)
    if was_proven and not stored.vouched and (not stored.proven or (stored.missing_since and not was_missing)):
        send_notice(
            "domain_proof", [stored.user.email], stored.user.language, domain=stored, lapses_at=lapses_at(stored)
        )
    return outcome


def _apply(domain: Domain, outcome: Outcome, now: datetime) -> None:
    def since(earlier: datetime | None) -> datetime:
        # A time from a clock that was ahead must not put off the lapse, nor one that is behind bring it on.
        return min(earlier, now) if earlier else max(now, domain.found_at or now)

    domain.checked_at = now
    if outcome is Outcome.FOUND:
        domain.proven, domain.found_at, domain.missing_since, domain.unanswered_since = True, now, None, None
    elif outcome is Outcome.NO_ANSWER:
        domain.unanswered_since = since(domain.unanswered_since)
        domain.proven &= now - domain.unanswered_since < UNANSWERED_LIMIT
    else:
        domain.missing_since, domain.unanswered_since = since(domain.missing_since), None
        domain.proven &= now - domain.missing_since < MISSING_LIMIT


def lapses_at(domain: Domain) -> datetime | None:
    """When a proof that the last check did not find will lapse, if nothing changes."""
    if not domain.proven:
        return None
    if domain.unanswered_since:
        return domain.unanswered_since + UNANSWERED_LIMIT
    return domain.missing_since + MISSING_LIMIT if domain.missing_since else None


def check_due_domains() -> Counter[Outcome]:
    """Lapsed proofs are checked too, so one whose record comes back holds again."""
    now, deadline = timezone.now(), time.monotonic() + ROUND_SECONDS
    due = Domain.objects.filter(
        Q(checked_at__lte=now - CHECK_INTERVAL) | Q(checked_at__gt=now + CLOCK_SKEW), found_at__isnull=False
    )
    outcomes: Counter[Outcome] = Counter()
    for domain in list(due.order_by("checked_at")):
        if time.monotonic() > deadline:
            break
        # Of two rounds that overlap, one gets the domain.
        if Domain.objects.filter(pk=domain.pk, checked_at=domain.checked_at).update(checked_at=now):
            outcomes[check_domain(domain)] += 1
    return outcomes
