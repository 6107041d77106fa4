from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from smtplib import SMTPRecipientsRefused

import pytest
import time_machine
from django.core.mail.backends import locmem
from django.db import connection
from django.utils import timezone

from aioq_common.models import TaskRun
from evaluation import tasks
from evaluation.attempts.start import start_attempt
from evaluation.models import Attempt
from itembank.models import Epoch, Pack, Variant
from operators.models import User
from tests.support import banks
from tests.support.clients import IDENTITY, command, load, right_answers

RETIRED = "/content/bench-items/eu-ai-act.gateb-retired.json"


@pytest.fixture(autouse=True)
def _settled_clock(monkeypatch):
    monkeypatch.setattr(tasks.clock_watch, "settled", lambda: True)


def test_the_most_exposed_rotate_first_and_at_most_a_sixth_a_week(demo):
    load(banks.pool(banks.variants("spare")))
    for number in range(6):
        Variant.objects.filter(bank_id=f"secret-{number:03}").update(exposure_count=200 + number)
    assert "replaced 4" in command("rotate_pools")
    retired = Variant.objects.filter(status="retired").order_by("bank_id")
    assert [variant.bank_id for variant in retired] == [f"secret-{n:03}" for n in (2, 3, 4, 5)]
    assert Variant.objects.filter(status="active", bank_id__in=[f"spare-{n:03}" for n in (2, 3, 4, 5)]).count() == 4
    with time_machine.travel(timezone.now() + timedelta(days=6, hours=23)):
        command("rotate_pools")
    assert Epoch.objects.count() == 2
    with time_machine.travel(timezone.now() + timedelta(days=7)):
        assert "replaced 2" in command("rotate_pools")


def test_staff_get_one_mail_about_a_pool_that_cannot_rotate(demo, owner, mailoutbox):
    User.objects.create_superuser("staff@example.org")
    for day in (179, 180, 181, 182):
        with time_machine.travel(timezone.now() + timedelta(days=day)):
            tasks.rotate_pools.apply().get()
        assert len(mailoutbox) == (day >= 180)
    assert mailoutbox[0].to == ["staff@example.org"]
    assert "24 variants" in mailoutbox[0].body and "secret-" not in mailoutbox[0].body
    assert "24 overdue" in TaskRun.objects.get(name="rotate_pools").outcome
    assert Epoch.objects.count() == 1


def test_one_refused_address_neither_repeats_that_mail_nor_keeps_it_from_others(demo, mailoutbox, monkeypatch):
    def send_as_smtp_does(backend, messages):
        for message in messages:
            if set(message.to) <= refused:
                raise SMTPRecipientsRefused(dict.fromkeys(message.to, (550, b"No such user")))
            mailoutbox.append(message)
        return len(messages)

    addresses = [User.objects.create_superuser(f"{name}@example.org").email for name in "abc"]
    monkeypatch.setattr(locmem.EmailBackend, "send_messages", send_as_smtp_does)
    with time_machine.travel(timezone.now() + timedelta(days=180)):
        refused = set(addresses)
        assert "24 overdue" in (said := command("rotate_pools")) and "mail server" in said
        refused = {"b@example.org"}
        for _ in range(2):
            assert "mail server" not in command("rotate_pools")
    assert sorted(address for message in mailoutbox for address in message.to) == addresses
    assert "/admin/itembank/pack/eu-ai-act/change/" in mailoutbox[0].body


@pytest.mark.django_db(transaction=True)
def test_runs_at_once_count_each_draw_once_and_make_one_epoch(demo):
    load(banks.pool(banks.variants("spare")))
    Pack.objects.update(exposure_limit=1)
    for _ in range(5):
        demo.start()

    def run(_):
        try:
            return tasks.rotate_pools()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    assert sum(Variant.objects.values_list("exposure_count", flat=True)) == 30
    assert (Epoch.objects.count(), Variant.objects.filter(status="retired").count()) == (2, 4)


def rotate():
    load(banks.pool(banks.variants("spare")))
    Pack.objects.update(exposure_limit=1)
    command("rotate_pools")


def new_version():
    Pack.objects.update(weight_v=5)
    load(banks.pack("2.0", ["New rule"]), banks.public([banks.item("new", "New rule")], "2.0"), publish=True)


@pytest.mark.parametrize(
    "change", [lambda: command("retire_items", *Attempt.objects.first().served.split()), rotate, new_version]
)
def test_an_open_attempt_scores_as_if_nothing_had_happened(demo, change):
    paper = demo.start()
    answers = right_answers(paper)
    answers[1]["response"] = "V:Ach<Sep"
    change()
    assert Variant.objects.filter(status="retired", bank_id__in=Attempt.objects.get().served.split()).exists()
    with time_machine.travel(timezone.now() + timedelta(hours=23, minutes=59)):
        assert demo.get(RETIRED)["items"] == []
        report = demo.submit(paper, answers).json()["scoreReport"]
    assert (report["score"], report["gateBScore"], report["packVersion"]) == (0.875, 1, "1.0")
    assert report["conditions"]["bankEpoch"] == 1


def test_a_year_of_traffic_and_rotation(demo):
    load(banks.pool([variant for n in range(7) for variant in banks.variants(f"spare{n}")]))
    Pack.objects.update(exposure_limit=3, age_limit=60)
    with time_machine.travel(timezone.now()) as clock:
        for day in range(0, 366, 2):
            clock.shift(timedelta(days=2))
            active = dict(Variant.objects.filter(status="active").values_list("bank_id", "article"))
            assert Counter(active.values()) == dict.fromkeys(banks.ARTICLES, 12)
            for _ in range(8 if 100 < day < 130 else 1):
                served = Attempt.objects.get(token=start_attempt(IDENTITY)["attemptId"]).served.split()
                assert Counter(active[bank_id] for bank_id in served) == dict.fromkeys(banks.ARTICLES, 3)
            tasks.rotate_pools()
    times = sorted(Variant.objects.filter(status="retired").values_list("retired_at", flat=True))
    assert len(times) == 7 * 24
    assert all(later - earlier >= timedelta(days=7) for earlier, later in zip(times, times[4:], strict=False))


def test_addresses_leave_attempts_that_expired_unused_30_days_ago(demo):
    demo.report()
    demo.start(contact="desk@example.org")
    for age, left in ((timedelta(days=30, hours=23), 2), (timedelta(days=31), 1), (timedelta(days=32), 1)):
        with time_machine.travel(timezone.now() + age):
            tasks.forget_addresses()
        assert Attempt.objects.exclude(email="", contact="").count() == left
    assert Attempt.objects.get(submission__isnull=False).email


def test_an_age_limit_that_means_never_does_not_stop_rotation(demo):
    load(banks.pool(banks.variants("spare")))
    Pack.objects.update(age_limit=999_999 if connection.vendor == "sqlite" else 32_767)
    Variant.objects.filter(bank_id="secret-000").update(exposure_count=200)
    assert "replaced 1" in command("rotate_pools")
