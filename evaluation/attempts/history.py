"""Finding attempts: one for staff, or an operator's own for the API and the account page."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from aioq.errors import NotFound
from aioq.formats.canonical import timestamp
from aioq.formats.periods import ATTEMPT_LIFETIME
from aioq_common.links import public_url
from aioq_common.paging import Page, Paging, Span, page_of
from aioq_common.validation import validated_query
from evaluation import schemas
from evaluation.models import Attempt
from itembank.models import Epoch
from operators.models import User
from registry.documents import summary


def find_attempt(id_: str) -> Attempt:
    """By its own id, or by its record's. For staff only."""
    attempts, id_ = Attempt.objects, id_.strip()
    attempt = attempts.filter(token=id_).first() or attempts.filter(submission__record__cert_id=id_.upper()).first()
    if attempt is None:
        raise NotFound("There is no attempt or report with that id.")
    return attempt


def _attempts(user: User) -> QuerySet[Attempt]:
    attempts = Attempt.objects.filter(user=user).select_related("submission__record__withdrawal")
    attempts = attempts.defer("served", "submission__answers", "submission__remarks")
    return attempts.prefetch_related(Prefetch("epoch", Epoch.objects.defer(*Epoch.BULKY)))


def attempts_page(user: User, query: Mapping[str, Any], url: str = "") -> Page[Attempt]:
    def fetch(span: Span, count: int) -> list[Attempt]:
        return list(_attempts(user).filter(pk__gt=span.low, pk__lt=span.high).order_by(span.order)[:count])

    return page_of(fetch, validated_query(Paging, query), url)


def still_open(user: User, now: datetime, count: int) -> list[Attempt]:
    """The newest that can still be submitted, however many attempts came after them."""
    recent = _attempts(user).filter(closed=False, created_at__gt=now - ATTEMPT_LIFETIME, submission=None)
    return [attempt for attempt in recent.order_by("-created_at")[:count] if attempt.status(now) == "open"]


def own_attempts(user: User, query: Mapping[str, Any]) -> schemas.OwnAttempts:
    page, now = attempts_page(user, query, public_url("/api/me/certifications")), timezone.now()
    return {"results": [attempt_entry(attempt, now) for attempt in page.rows], "next": page.next}


def attempt_entry(attempt: Any, now: datetime) -> schemas.OwnAttempt:
    status = attempt.status(now)
    record = attempt.submission.record if status == "submitted" else None
    hidden = record is not None and record.hidden
    return {
        "attemptId": attempt.token,
        "documentType": "study" if attempt.arms else "score-report",
        "status": status,
        "modelName": "" if hidden else attempt.model_name,
        "modelVersion": "" if hidden else attempt.model_version,
        "packId": attempt.epoch.pack_id,
        "createdAt": timestamp(attempt.created_at),
        "expiresAt": timestamp(attempt.expires_at),
        "certId": record and record.cert_id,
        "report": record and summary(record, now),
    }
