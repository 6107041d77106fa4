"""How many sealed studies may be started. Each one tells a little about the sealed pool, so they are few."""

import math
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils.crypto import salted_hmac

from aioq.errors import Forbidden, RateLimited, Unauthenticated
from aioq_common.links import public_url
from evaluation.models import Attempt, SealedStart
from itembank.locks import lock_pack
from operators.domains.names import registrable

PERIOD = timedelta(days=30)
PER_OPERATOR = 2


def check_may_seal(attempt: Attempt) -> None:
    needs = "A sealed study needs an account with a verified domain."
    if attempt.user_id is None:
        raise Unauthenticated(f"{needs} Send a bearer token, which you make at {public_url('/me/keys')}")
    if not attempt.verified_domain:
        raise Forbidden(f"{needs} Verify one at {public_url('/me/domain')}")


def spend_sealed_start(pack_id: str, attempt: Attempt) -> None:
    """Call it in the transaction that stores the attempt. The pack's lock makes simultaneous starts take turns."""
    pack, now = lock_pack(pack_id), attempt.created_at
    start = SealedStart(
        pack=pack,
        account=_digest(str(attempt.user_id)),
        address=_digest(attempt.email.lower()),
        domain=_digest(registrable(attempt.verified_domain)),
        started_at=now,
    )
    recent = SealedStart.objects.filter(pack=pack, started_at__gt=now - PERIOD).order_by("-started_at")
    allowances = {
        # By address too, since an account that is erased can be opened again.
        "An account": (Q(account=start.account) | Q(address=start.address), PER_OPERATOR),
        "A domain, with all its subdomains,": (Q(domain=start.domain), PER_OPERATOR),
        "All operators together": (Q(), pack.sealed_study_limit),
    }
    used_up: list[tuple[datetime, str, int]] = []
    for who, (theirs, most) in allowances.items():
        times = list(recent.filter(theirs).values_list("started_at", flat=True)[:most])
        if len(times) == most:
            used_up.append((min(times, default=now) + PERIOD, who, most))
    if used_up:
        free_at, who, most = max(used_up, key=lambda allowance: allowance[0])
        wait = f"The next can start after {free_at:%Y-%m-%d %H:%M} UTC. " if most else ""
        raise RateLimited(
            math.ceil((free_at - now).total_seconds()),
            f"{who} may start {most} sealed studies of this pack in {PERIOD.days} days, submitted or not. "
            f"{wait}A study that is not sealed can start now.",
        )
    start.save()


def forget_sealed_starts(now: datetime) -> None:
    SealedStart.objects.filter(started_at__lte=now - PERIOD).delete()


def _digest(text: str) -> str:
    return salted_hmac("sealed start", text, algorithm="sha256").hexdigest()
