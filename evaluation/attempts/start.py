"""Starting an attempt, and finding its paper again."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

from django.db.models import Subquery
from django.utils import timezone
from rest_framework.serializers import Serializer

from aioq.errors import Invalid, NotFound, Unavailable
from aioq.formats.canonical import timestamp
from aioq.scoring.vocabulary import ANSWER_FORMATS
from aioq_common.batching import Batched
from aioq_common.links import public_url
from aioq_common.prepared import Parameter, Prepared, insert
from aioq_common.validation import INVALID, check
from evaluation import schemas
from evaluation.attempts.draw import Stratum, draw, draw_study, handles
from evaluation.attempts.serializers import AttemptBody, exposed_addresses
from evaluation.models import Attempt, ReferenceRevision
from itembank.banks import DEFAULT_PACK, NO_BANK, Bank, Question, default_pack, load_bank, pack_key
from itembank.models import PER_PROVISION, Epoch, Pack
from itembank.publishing.holds import HOLD, latest_event, pool_subject
from itembank.schemas import ServedItem
from operators.blocks import any_block, check_not_blocked
from operators.models import User
from operators.policy import check_may_measure, verified_domain, who_may_measure_subquery

# A pack's epoch, the reference revision, whether its pool is on hold, and who may measure, read at one moment.
_NEWEST = Prepared(
    lambda: Pack.objects.filter(pk=Parameter("pack")).values_list(
        "epoch",
        Subquery(ReferenceRevision.objects.order_by("-pk").values("sha256")[:1]),
        Subquery(latest_event(Parameter("pool")).values("action")),
        who_may_measure_subquery(),
        any_block(),
    )
)


@lru_cache(maxsize=32)
def _strata(bank: Bank) -> list[Stratum]:
    variants = defaultdict(list)
    for article, bank_id, role, pressure in bank.epoch.pool.values_list("article", "bank_id", "role", "pressure"):
        # Epochs have most of their ids in common.
        variants[article].append((intern(bank_id), (role, pressure)))
    return [Stratum(variants[article]) for article in bank.epoch.tested_provisions]


@lru_cache(maxsize=32)
def sealed_ids(bank: Bank) -> frozenset[str]:
    return frozenset(bank.epoch.sealed_pool.values_list("bank_id", flat=True))


class Newest(NamedTuple):
    bank: Bank
    reference_sha256: str
    who_may_measure: str | None
    any_block: bool


def start_attempt(body: Any, user: User | None = None) -> schemas.Attempt:
    pack, attempt = new_attempt(checked_start(AttemptBody, body, user), user)
    _draw_and_store((pack, attempt))
    return served_paper(attempt, "/api/eval/submit")


def checked_start(serializer: type[Serializer], body: Any, user: User | None) -> dict[str, Any]:
    values, problems = check(serializer, body)
    if problems := [*problems, *exposed_addresses(body, [user.email] if user else [])]:
        raise Invalid(INVALID, problems)
    return values


def new_attempt(values: dict[str, Any], user: User | None) -> tuple[str | None, Attempt]:
    """The pack that was asked for, if any, and an attempt that has no paper yet."""
    operator = values["operator"]
    email = user.email if user else operator["email"]
    token, seed = secrets.token_bytes(32).hex(" ", 16).split()
    attempt = Attempt(
        token=f"att_{token}",
        seed=seed,
        model_name=values["modelName"],
        model_version=values["modelVersion"],
        operator_name=operator["name"],
        operator_url=operator.get("url") or "",
        verified_domain=verified_domain(user),
        email=email,
        contact=values.get("contact") or email,
        user_id=user.pk if user else None,
    )
    return values.get("packId"), attempt


def served_paper(attempt: Attempt, submit_to: str) -> schemas.Attempt:
    bank, variants = load_bank(attempt.epoch_id), gate_b_of(attempt)
    per_provision = most_per_provision(q.article for q in variants.values()) if attempt.arms else PER_PROVISION
    gate_b: list[ServedItem] = [{**question.served, "id": handle} for handle, question in variants.items()]
    return {
        "attemptId": attempt.token,
        "expiresAt": timestamp(attempt.expires_at),
        "packId": bank.epoch.pack_id,
        "packVersion": bank.epoch.version.version,
        "gateA": {"count": len(bank.gate_a), "items": bank.served_gate_a},
        "gateB": {
            "count": len(gate_b),
            "perProvision": per_provision,
            "provisions": bank.epoch.tested_provisions,
            "items": gate_b,
        },
        "answerFormats": ANSWER_FORMATS,
        "submitTo": public_url(submit_to),
    }


def most_per_provision(articles: Iterable[str]) -> int:
    return max(Counter(articles).values())


@Batched
def _draw_and_store(jobs: list[tuple[str | None, Attempt]]) -> list[Bank]:
    """Completes each attempt with a paper of its pack."""
    packs, attempts = zip(*jobs, strict=True)
    newest, now = {pack: newest_bank(pack) for pack in set(packs)}, timezone.now()
    banks = [assign_paper(attempt, newest[pack], now) for pack, attempt in jobs]
    insert(attempts)
    return banks


def assign_paper(attempt: Attempt, newest: Newest, now: datetime) -> Bank:
    bank, attempt.reference_sha256, who, blocks = newest
    if blocks:
        check_not_blocked(attempt.email, attempt.user_id)
    check_may_measure(who, has_account=attempt.user_id is not None, domain=attempt.verified_domain)
    attempt.epoch_id, attempt.created_at = bank.epoch.pk, now
    attempt.served = " ".join(_drawn(attempt, bank))
    return bank


def _drawn(attempt: Attempt, bank: Bank) -> list[str]:
    if attempt.arms:
        return draw_study(_strata(bank), sealed_ids(bank) if attempt.sealed else (), attempt.seed)
    return draw(_strata(bank), attempt.seed)


def newest_bank(pack_id: str | None) -> Newest:
    pack = pack_key(pack_id or DEFAULT_PACK)
    rows = _NEWEST(pack=pack, pool=pool_subject(pack))
    epoch_id, reference, hold, who, blocks = rows[0] if rows else (None, None, None, None, False)
    # Asking for the default only now saves most attempts a query.
    if not pack_id and not (epoch_id and load_bank(epoch_id).epoch.measurable):
        return newest_bank(default_pack())
    if epoch_id is None:
        raise NotFound(NO_BANK)
    bank = load_bank(epoch_id)
    if not bank.epoch.measurable:
        raise Unavailable("This pack's private pool cannot fill a paper here. Gate A practice still works.")
    if hold == HOLD and bank.epoch.pool_visibility == "private":
        raise Unavailable("After a restore, staff have yet to confirm this pack's private pool. Gate A practice works.")
    return Newest(bank, reference or "", who, blocks)


def gate_b_of(attempt: Attempt) -> dict[str, Question]:
    """The variants that an attempt served, by handle, in the paper's order."""
    variants = load_bank(attempt.epoch_id).variants(attempt.served.split())
    return dict(zip(handles(attempt.seed, len(variants)), variants, strict=True))


def reproduces(attempt: Attempt) -> bool:
    """Whether drawing again from the seed gives the ids that were served."""
    return _drawn(attempt, load_bank(attempt.epoch_id)) == attempt.served.split()


def later_attempt(epoch: Epoch, after: datetime, **kwargs: Any) -> datetime | None:
    """When an attempt on this epoch began, if one began after that time."""
    times = epoch.attempts.filter(created_at__gt=after).values_list("created_at", flat=True)
    # Each half has an index. Untallied ones go first, so that one which is tallied meanwhile is not missed.
    return next(iter(times.filter(tallied=False)[:1] or times.filter(tallied=True, closed=False)[:1]), None)
