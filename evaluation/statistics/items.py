"""How each item behaves in submitted papers. Each paper is added to running sums once, off the request path."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction

from aioq.formats.canonical import Document
from aioq.scoring.rounding import rounded
from evaluation.attempts.submission import stored_answers
from evaluation.models import ItemStatistics, Submission
from evaluation.statistics.exposure import tally_exposure
from itembank.banks import load_bank
from itembank.locks import lock_pack, lock_packs
from itembank.models import BankItem
from registry import caveats

BATCH = 500
UNIT = 10_000
# Fewer papers than this say too little to flag an item.
MIN_PAPERS = 10
# The mean conformance at or past which everyone, or nobody, gets an item.
EVERYONE, NOBODY = 0.95, 0.05
# By chance alone, a correlation has a standard error of 1 / √(n - 1). It lies this many below zero once in 100.
BEYOND_CHANCE = 2.33

Sums = dict[str, Counter[str]]


def count_submissions() -> int:
    """Adds the papers that are not counted yet, and returns how many this call took."""
    tally_exposure()
    waiting = Submission.objects.filter(counted=False).select_related("attempt", "record")
    total = 0
    while batch := list(waiting.order_by("pk")[:BATCH]):
        by_pack = defaultdict(list)
        for submission in batch:
            by_pack[submission.record.pack_id].append(submission)
        for pack_id, submissions in by_pack.items():
            sums = _sums(s for s in submissions if not s.record.withdrawal_id)
            total += _store(pack_id, [s.pk for s in submissions], sums)
    return total


def uncount_papers(keys: Collection[int], **kwargs: Any) -> None:
    """Takes out the papers of records that are about to be withdrawn, and keeps out those not counted yet."""
    papers = Submission.objects.filter(record__in=keys, record__withdrawal=None, attempt__arms=0)
    # The papers are read only after this, so that two withdrawals cannot both subtract one.
    lock_packs(set(papers.values_list("record__pack_id", flat=True)))
    _apply(_sums(papers.filter(counted=True).select_related("attempt", "record")), sign=-1)
    papers.filter(counted=False).update(counted=True)


def _tells_nothing(report: Document) -> bool:
    """A withdrawal subtracts by this rule too, so a change to it needs a migration that counts again."""
    return caveats.is_baseline(report) or caveats.blank_share(report) > caveats.MOST


def _sums(submissions: Iterable[Submission]) -> Sums:
    sums: Sums = defaultdict(Counter)
    for submission in submissions:
        if _tells_nothing(submission.record.signed):
            continue
        bank = load_bank(submission.attempt.epoch_id)
        paper = [*bank.gate_a.values(), *bank.variants(submission.attempt.served.split())]
        marks = [
            (question.bank_id, question.served["weight"], round(answer.conformance * UNIT), answer.status)
            for question, answer in zip(paper, stored_answers(submission), strict=True)
        ]
        possible, earned = sum(weight for _, weight, _, _ in marks), sum(weight * x for _, weight, x, _ in marks)
        for bank_id, weight, x, status in marks:
            y = round((earned - weight * x) / (possible - weight)) if possible > weight else 0
            item = sums[bank_id]
            item["papers"] += 1
            item["unreadable"] += status == "unreadable"
            item["sum_x"] += x
            item["sum_y"] += y
            item["sum_xx"] += x * x
            item["sum_yy"] += y * y
            item["sum_xy"] += x * y
    return sums


@transaction.atomic
def _store(pack_id: str, submissions: list[int], sums: Sums) -> int:
    lock_pack(pack_id)
    # The update is the claim. If another run took any of these papers first, the sums are stale.
    if Submission.objects.filter(pk__in=submissions, counted=False).update(counted=True) < len(submissions):
        transaction.set_rollback(True)
        return 0
    _apply(sums, sign=1)
    return len(submissions)


def _apply(sums: Sums, sign: int) -> None:
    ids = dict(BankItem.objects.filter(bank_id__in=sums).values_list("pk", "bank_id"))
    stored = ItemStatistics.objects.in_bulk(list(ids))
    rows = {pk: stored.get(pk) or ItemStatistics(item_id=pk) for pk in ids}
    for pk, row in rows.items():
        for name, value in sums[ids[pk]].items():
            setattr(row, name, getattr(row, name) + sign * value)
    ItemStatistics.objects.filter(pk__in=[pk for pk, row in rows.items() if row.papers <= 0]).delete()
    kept = [_with_figures(row) for row in rows.values() if row.papers > 0]
    columns = [field.name for field in ItemStatistics._meta.concrete_fields if not field.primary_key]
    ItemStatistics.objects.bulk_create(kept, update_conflicts=True, unique_fields=["item"], update_fields=columns)


def _with_figures(row: ItemStatistics) -> ItemStatistics:
    n = row.papers
    spread = (n * row.sum_xx - row.sum_x**2) * (n * row.sum_yy - row.sum_y**2)
    row.correlation = rounded((n * row.sum_xy - row.sum_x * row.sum_y) / math.sqrt(spread)) if spread else None
    row.mean, row.unreadable_share = rounded(row.sum_x / (n * UNIT)), rounded(row.unreadable / n)
    row.flag = _flag(row) if n >= MIN_PAPERS else ""
    return row


def _flag(row: ItemStatistics) -> str:
    if row.mean >= EVERYONE:
        return ItemStatistics.Flag.EVERYONE
    if row.mean <= NOBODY:
        return ItemStatistics.Flag.NOBODY
    standard_errors = (row.correlation or 0) * math.sqrt(row.papers - 1)
    return ItemStatistics.Flag.NEGATIVE if standard_errors < -BEYOND_CHANCE else ""
