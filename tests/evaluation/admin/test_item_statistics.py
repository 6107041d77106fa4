import random
import statistics
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from aioq.runner.settings import Settings
from evaluation.attempts.submission import stored_answers
from evaluation.models import ItemStatistics, Submission
from evaluation.statistics import items
from evaluation.tasks import update_statistics
from itembank.models import BankItem
from registry.withdrawal import withdraw_record
from tests.support import banks
from tests.support.clients import OPERATOR, load, right_answers
from tests.support.staff import page_of

# For any item. A record alone would leave a draw of many choice items mostly blank, and so not counted.
READABLE = {"choice": "a", "v": ["Sep"]}


def figures(bank_id):
    return ItemStatistics.objects.get(item__bank_id=bank_id)


def test_running_sums_give_what_the_stored_papers_do(api):
    weights = {"open-0": 3, "open-1": 0.5}
    public = banks.public([banks.item(bank_id, weight=weight) for bank_id, weight in weights.items()])
    load(banks.pack(), public, banks.pool(banks.variants()[:3]), publish=True)
    chance = random.Random(1)
    for number in range(12):
        paper = api.start()
        responses = [
            [right, right | {"response": "?"}, right | {"response": "V:Sep"}] for right in right_answers(paper)
        ]
        api.submit(paper, list(map(chance.choice, responses)))
        if number % 5 == 0:
            update_statistics()
    api.start()
    update_statistics()
    assert update_statistics() == "Went through 0 new submissions."

    seen = defaultdict(list)
    for submission in Submission.objects.all():
        answers = dict(zip([*weights, *submission.attempt.served.split()], stored_answers(submission), strict=True))
        if sum(answer.status == "unreadable" for answer in answers.values()) > len(answers) / 2:
            continue
        for bank_id, answer in answers.items():
            others = [other for other in answers if other != bank_id]
            rest = statistics.fmean([answers[o].conformance for o in others], [weights.get(o, 1) for o in others])
            seen[bank_id].append((answer.conformance, rest, answer.status == "unreadable"))
    assert len(seen) == 5
    for bank_id, papers in seen.items():
        x, y, unreadable = zip(*papers, strict=True)
        row = figures(bank_id)
        expected = len(papers), statistics.fmean(x), statistics.fmean(unreadable), statistics.correlation(x, y)
        assert (row.papers, row.mean, row.unreadable_share, row.correlation) == pytest.approx(expected, abs=5e-4)
    assert figures("secret-000").draws == 13


def test_items_that_tell_nothing_or_mislead_are_flagged_once_there_are_enough_papers(demo, curator):
    for number in range(items.MIN_PAPERS):
        update_statistics()
        assert not ItemStatistics.objects.exclude(flag="").exists()
        paper = demo.start()
        everyone, _, contrary, *rest = right_answers(paper)
        answers = [everyone, *(rest if number % 2 else [contrary])]
        # Readable ones, or a draw of many choice items would make the paper count as mostly blank.
        wrong = [each | {"response": "a" if "choice" in each["response"] else "V:Unt<Hum"} for each in rest]
        demo.submit(paper, answers + ([] if number % 2 else wrong))
    update_statistics()
    assert [figures(f"open-{n}").flag for n in range(4)] == ["everyone", "nobody", "negative", ""]
    assert figures("open-0").correlation is None
    listing = curator.read("/admin/evaluation/itemstatistics/", flag__exact="negative", o="3")
    assert "-1.00 (n = 10)" in listing
    assert "open-3" not in listing
    assert "Correlates negatively" in curator.read(page_of("open-2"))


def test_a_withdrawn_report_is_left_out(demo):
    demo.report()
    withdraw_record(demo.report(READABLE)["certId"], "Spam.", "test")
    update_statistics()
    assert (figures("open-1").papers, figures("open-1").mean) == (1, 1)
    assert not Submission.objects.filter(counted=False).exists()


@pytest.mark.parametrize("how", [{}, {"hide": True}, {"erase": True}])
def test_a_counted_paper_leaves_with_its_record_and_only_once(demo, how):
    def rows():
        return list(ItemStatistics.objects.order_by("pk").values())

    first = demo.report()["certId"]
    update_statistics()
    before, leaving = rows(), [demo.report(READABLE)["certId"], demo.report("?")["certId"]]
    update_statistics()
    assert rows() != before
    for cert_id in leaving:
        withdraw_record(cert_id, "Spam.", "test", **how)
    assert rows() == before
    if not how:
        withdraw_record(leaving[0], "Spam.", "test", hide=True)
        assert rows() == before
    withdraw_record(first, "Spam.", "test", **how)
    assert rows() == []


def test_baseline_and_blank_papers_never_enter(demo):
    demo.report(**Settings(baseline="random", server="", operator="", email="").identity() | {"operator": OPERATOR})
    demo.report("?")
    demo.submit(paper := demo.start(), right_answers(paper)[:2])
    assert update_statistics() == "Went through 3 new submissions."
    assert not ItemStatistics.objects.exists()


@pytest.mark.parametrize(("papers", "least", "most"), [(10, 0, 20), (200, 3, 20)])
def test_an_item_that_is_unrelated_to_the_rest_is_flagged_about_once_in_a_hundred(papers, least, most):
    chance, flags = random.Random(1), []
    for _ in range(1000):
        x, y = [chance.randint(0, 1) for _ in range(papers)], [chance.random() for _ in range(papers)]
        correlation = statistics.correlation(x, y) if len(set(x)) > 1 else None
        flags.append(items._flag(ItemStatistics(papers=papers, mean=0.5, correlation=correlation)))
    assert least <= flags.count("negative") <= most


@pytest.mark.django_db(transaction=True)
def test_two_runs_at_once_count_each_paper_once(demo, monkeypatch):
    for _ in range(3):
        demo.report()
    both_have_read, sums = Barrier(2, timeout=20), items._sums
    monkeypatch.setattr(items, "_sums", lambda papers: (sums(papers), both_have_read.wait())[0])

    def run(_):
        try:
            return items.count_submissions()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(run, range(2))) == [0, 3]
    assert {item.statistics.papers for item in BankItem.objects.filter(gate="A")} == {3}
