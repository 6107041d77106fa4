"""How each item behaves in submitted papers. Each paper is added to running sums once, off the request path."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db import transaction

from aioq.scoring.rounding import rounded
from evaluation.attempts.submission import stored_answers
from evaluation.models import ItemStatistics, Submission
from evaluation.statistics.exposure import tally_exposure
from itembank.banks import load_bank
from itembank.locks import lock_pack
from itembank.models import BankItem

BATCH = 500
UNIT = 10_000
# Fewer papers than this say too little to flag an item.
MIN_PAPERS = 10
# The mean conformance at or past which everyone, or nobody, gets an item.
EVERYONE, NOBODY = 0.95, 0.05

Sums = dict[str, Counter[str]]


def count_submissions() -> int:
    """Adds the papers that are not counted yet, and returns how many this call took."""
    tally_exposure()
    waiting = Submission.objects.filter(counted=False).select_related("attempt", "record").defer("record__payload")
    total = 0
    while batch := list(waiting.order_by("pk")[:BATCH]):
        by_pack = defaultdict(list)
        for submission in batch:
            by_pack[submission.record.pack_id].append(submission)
        for pack_id, submissions in by_pack.items():
            sums = _sums(s for s in submissions if not s.record.withdrawal_id)
            total += _store(pack_id, [s.pk for s in submissions], sums)
    return total


def _sums(submissions: Iterable[Submission]) -> Sums:
    sums: Sums = defaultdict(Counter)
    for submission in submissions:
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
    ids = dict(BankItem.objects.filter(bank_id__in=sums).values_list("pk", "bank_id"))
    stored = ItemStatistics.objects.in_bulk(list(ids))
    rows = [_grown(stored.get(pk) or ItemStatistics(item_id=pk), sums[bank_id]) for pk, bank_id in ids.items()]
    columns = [field.name for field in ItemStatistics._meta.concrete_fields if not field.primary_key]
    ItemStatistics.objects.bulk_create(rows, update_conflicts=True, unique_fields=["item"], update_fields=columns)
    return len(submissions)


def _grown(row: ItemStatistics, sums: Counter[str]) -> ItemStatistics:
    for name, value in sums.items():
        setattr(row, name, getattr(row, name) + value)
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
    return ItemStatistics.Flag.NEGATIVE if row.correlation and row.correlation < 0 else ""
