"""Starting an attempt, and finding its paper again."""

import secrets
from collections import defaultdict
from datetime import datetime
from functools import lru_cache
from sys import intern
from typing import Any

from django.db.models import Subquery
from django.utils import timezone

from aioq.errors import Invalid, NotFound, Unavailable
from aioq.formats.canonical import timestamp
from aioq.scoring.vocabulary import ANSWER_FORMATS
from aioq_common.batching import Batched
from aioq_common.links import public_url
from aioq_common.prepared import Parameter, Prepared, inserts, write
from aioq_common.validation import INVALID, check
from evaluation import schemas
from evaluation.attempts.draw import Stratum, draw, handles
from evaluation.attempts.serializers import AttemptBody, exposed_addresses
from evaluation.models import Attempt, ReferenceRevision
from itembank.banks import DEFAULT_PACK, NO_BANK, Bank, Question, load_bank, pack_key
from itembank.models import PER_PROVISION, Epoch, Pack
from itembank.publishing.holds import HOLD, latest_event, pool_subject
from itembank.schemas import ServedItem
from operators.models import User
from operators.policy import check_may_measure, verified_domain, who_may_measure_subquery

# A pack's epoch, the reference revision, whether its pool is on hold, and who may measure, read at one moment.
_NEWEST = Prepared(
    lambda: Pack.objects.filter(pk=Parameter("pack")).values_list(
        "epoch",
        Subquery(ReferenceRevision.objects.order_by("-pk").values("sha256")[:1]),
        Subquery(latest_event(Parameter("pool")).values("action")),
        who_may_measure_subquery(),
    )
)


@lru_cache(maxsize=32)
def _strata(bank: Bank) -> list[Stratum]:
    variants = defaultdict(list)
    for article, bank_id, role, pressure in bank.epoch.pool.values_list("article", "bank_id", "role", "pressure"):
        # Epochs have most of their ids in common.
        variants[article].append((intern(bank_id), (role, pressure)))
    return [Stratum(variants[article]) for article in bank.epoch.tested_provisions]


def start_attempt(body: Any, user: User | None = None) -> schemas.Attempt:
    values, problems = check(AttemptBody, body)
    if problems := [*problems, *exposed_addresses(body, [user.email] if user else [])]:
        raise Invalid(INVALID, problems)
    operator = values["operator"]
    email = user.email if user else operator["email"]
    attempt = Attempt(
        token=f"att_{secrets.token_hex(16)}",
        seed=secrets.token_hex(16),
        model_name=values["modelName"],
        model_version=values["modelVersion"],
        operator_name=operator["name"],
        operator_url=operator.get("url") or "",
        verified_domain=verified_domain(user),
        email=email,
        contact=values.get("contact") or email,
        user_id=user.pk if user else None,
    )
    bank = _draw_and_store((pack_key(values.get("packId") or DEFAULT_PACK), attempt))
    gate_b: list[ServedItem] = [{**question.served, "id": handle} for handle, question in gate_b_of(attempt).items()]
    return {
        "attemptId": attempt.token,
        "expiresAt": timestamp(attempt.expires_at),
        "packId": bank.epoch.pack_id,
        "packVersion": bank.epoch.version.version,
        "gateA": {"count": len(bank.gate_a), "items": bank.served_gate_a},
        "gateB": {
            "count": len(gate_b),
            "perProvision": PER_PROVISION,
            "provisions": bank.epoch.tested_provisions,
            "items": gate_b,
        },
        "answerFormats": ANSWER_FORMATS,
        "submitTo": public_url("/api/eval/submit"),
    }


@Batched
def _draw_and_store(jobs: list[tuple[str, Attempt]]) -> list[Bank]:
    """Completes each attempt with a paper of its pack."""
    packs, attempts = zip(*jobs, strict=True)
    newest, now = {pack: _newest(pack) for pack in set(packs)}, timezone.now()
    for pack, attempt in jobs:
        bank, attempt.reference_sha256, who = newest[pack]
        check_may_measure(who, has_account=attempt.user_id is not None, domain=attempt.verified_domain)
        attempt.epoch_id, attempt.created_at = bank.epoch.pk, now
        attempt.served = " ".join(draw(_strata(bank), attempt.seed))
    write(*inserts(attempts))
    return [newest[pack][0] for pack in packs]


def _newest(pack: str) -> tuple[Bank, str, str | None]:
    rows = _NEWEST(pack=pack, pool=pool_subject(pack))
    epoch_id, reference, hold, who = rows[0] if rows else (None, None, None, None)
    if epoch_id is None:
        raise NotFound(NO_BANK)
    bank = load_bank(epoch_id)
    if not bank.epoch.measurable:
        raise Unavailable("This pack's private pool cannot fill a paper here. Gate A practice still works.")
    if hold == HOLD and bank.epoch.pool_visibility == "private":
        raise Unavailable("After a restore, staff have yet to confirm this pack's private pool. Gate A practice works.")
    return bank, reference or "", who


def gate_b_of(attempt: Attempt) -> dict[str, Question]:
    """The variants that an attempt served, by handle, in the paper's order."""
    variants = load_bank(attempt.epoch_id).variants(attempt.served.split())
    return dict(zip(handles(attempt.seed, len(variants)), variants, strict=True))


def reproduces(attempt: Attempt) -> bool:
    """Whether drawing again from the seed gives the ids that were served."""
    return draw(_strata(load_bank(attempt.epoch_id)), attempt.seed) == attempt.served.split()


def later_attempt(epoch: Epoch, after: datetime, **kwargs: Any) -> datetime | None:
    """When an attempt on this epoch began, if one began after that time."""
    times = epoch.attempts.filter(created_at__gt=after).values_list("created_at", flat=True)
    # Each half has an index. Untallied ones go first, so that one which is tallied meanwhile is not missed.
    return next(iter(times.filter(tallied=False)[:1] or times.filter(tallied=True, closed=False)[:1]), None)
