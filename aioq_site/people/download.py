"""What the registry holds about an account, as one JSON document. It is streamed, since attempts have no limit."""

from collections.abc import Iterator
from typing import Any

import orjson
from allauth.account.models import EmailAddress
from django.db.models import Q
from django.utils import timezone

from aioq_common.models import Event
from aioq_site.models import Message
from evaluation.attempts.erasure import attempt_keys
from evaluation.models import Attempt
from operators.blocks import is_blocked
from operators.models import FirebaseIdentity, User
from registry.documents import record_document

BATCH = 100


def own_data(user: User) -> Iterator[bytes]:
    yield b'{"account": ' + _json(_account(user)) + b',\n"attempts": ['
    keys = attempt_keys(user.email, user.pk)
    attempts = Attempt.objects.select_related("submission__record__withdrawal", "submission__record__key")
    for start in range(0, len(keys), BATCH):
        batch = attempts.filter(pk__in=keys[start : start + BATCH]).order_by("pk")
        yield (b",\n" if start else b"\n") + b",\n".join(_json(_attempt(attempt, user)) for attempt in batch)
    yield b"\n]}\n"


def _json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z)


def _account(user: User) -> dict[str, Any]:
    number = f"Account {user.pk}"
    # Without their details or their actor, which can name a variant or a colleague.
    events = Event.objects.filter(Q(actor=user.email) | Q(subject__in=[user.email, number]) | Q(detail=number))
    rows = {
        "addresses": EmailAddress.objects.filter(user=user).values("email", "verified"),
        "firebase_users": FirebaseIdentity.objects.filter(user=user).values("uid", "removed_at"),
        "tokens_and_keys": user.credentials.values("kind", "name", "ending", "scopes", "created_at", "revoked_at"),
        "domains": user.domains.values("name", "proven", "vouched", "chosen", "created_at", "checked_at", "found_at"),
        "messages": Message.objects.filter(email=user.email).values("cert_id", "text", "received_at", "handled_at"),
        "events": events.values("at", "action"),
    }
    return {
        "downloaded_at": timezone.now(),
        "number": user.pk,
        "email": user.email,
        "language": user.language,
        "joined_at": user.date_joined,
        "last_signed_in_at": user.last_login,
        "roles": [group.name for group in user.groups.all()],
        "blocked": is_blocked(user.email, user.pk),
        **{name: list(values.order_by("pk")) for name, values in rows.items()},
    }


def _attempt(attempt: Attempt, user: User) -> dict[str, Any]:
    """Never its id, with which one can submit, nor its paper and answers, which tell of private items."""
    if attempt.user_id != user.pk:
        # Anyone can give any address, so the rest may be somebody else's.
        return {"started_at": attempt.created_at, "gave_your_address": True, "with_your_account": False}
    submission = getattr(attempt, "submission", None)
    return {
        "started_at": attempt.created_at,
        "with_your_account": True,
        "models": [{"name": name, "version": version} for name, version in attempt.models_measured],
        "operator": {"name": attempt.operator_name, "url": attempt.operator_url, "domain": attempt.verified_domain},
        "email": attempt.email,
        "contact": attempt.contact,
        "registration_id": submission and submission.registration_id,
        "record": submission and record_document(submission.record),
    }
