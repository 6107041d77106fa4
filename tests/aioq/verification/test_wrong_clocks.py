"""A clock that is slow or fast does no lasting harm."""

import time
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from aioq_common.models import Event
from aioq_common.periodic import ClockWatch
from evaluation import tasks
from evaluation.models import Attempt
from evaluation.statistics.exposure import tally_exposure
from itembank.models import Epoch, Pack, Variant
from operators.models import User
from tests.aioq.verification.registry_actions import SERVER, later
from tests.support import banks
from tests.support.clients import command, load

RETIRED = "/content/bench-items/eu-ai-act.gateb-retired.json"


def drawn():
    return Attempt.objects.last().served.split()[0]


@pytest.fixture
def spare(demo):
    load(banks.pool(banks.variants("spare")))
    return demo


@pytest.fixture
def start(monkeypatch):
    """Starts the periodic tasks anew, as if that many minutes ago."""

    def restart(minutes_ago=0):
        monkeypatch.setattr(tasks, "clock_watch", watch := ClockWatch())
        watch.since = time.monotonic() - 60 * minutes_ago

    return restart


@pytest.mark.parametrize(
    "change",
    [
        lambda: command("retire_items", "secret-000"),
        lambda: command("retire_items", "spare-000"),
        lambda: command("publish_epoch", banks.PACK),
        lambda: command("rotate_pools"),
    ],
)
def test_a_bank_change_behind_the_log_is_refused(spare, change):
    Variant.objects.update(exposure_count=200)
    with later(days=-2), pytest.raises(CommandError, match=r"the log's last entry is dated .* --trust-clock"):
        change()
    assert (Epoch.objects.count(), Variant.objects.filter(status="retired").count()) == (1, 0)
    with later(minutes=-9):
        change()


@pytest.mark.parametrize("tallied", [False, True])
def test_a_slow_clock_that_is_ahead_of_a_quiet_log_cannot_retire_from_an_open_paper(demo, aioq, tallied):
    with later(days=5):
        paper = demo.start()
        if tallied:
            tally_exposure()
        with later(days=-2), pytest.raises(CommandError, match="an attempt is dated"):
            command("retire_items", drawn())
        assert demo.get(RETIRED)["items"] == []
        assert demo.submit(paper).status_code == 201
        assert aioq("audit", "--server", SERVER).code == 0


def test_a_key_that_a_fast_clock_published_is_of_no_use_to_an_attempt(demo, aioq):
    paper = demo.start()
    command("retire_items", bank_id := drawn())
    newer = demo.start()
    with later(days=365):
        assert [item["id"] for item in demo.get(RETIRED)["items"]] == [bank_id]
    reply = demo.submit(paper)
    assert (reply.status_code, "clock was wrong" in reply.json()["message"]) == (410, True)
    assert Attempt.objects.first().status(timezone.now()) == "expired"
    assert demo.submit(newer).status_code == 201
    assert aioq("audit", "--server", SERVER).code == 0


def test_after_a_fast_clock_one_trusted_change_frees_the_pack(demo, aioq):
    with later(days=365):
        demo.report()
        paper = demo.start()
    with pytest.raises(CommandError, match="--trust-clock"):
        command("retire_items", "secret-000")
    command("retire_items", "secret-000", "--trust-clock")
    assert "trusting the clock" in Event.objects.filter(action="publish").last().detail
    command("retire_items", "secret-001")
    with later(hours=25):
        assert demo.submit(paper).status_code == 410
        assert demo.get(RETIRED)["count"] == 2


def test_a_rotation_dated_next_year_stops_neither_rotation_nor_publication(spare):
    with later(days=365):
        assert "replaced 4" in command("rotate_pools")
    Variant.objects.update(exposure_count=200)
    assert "--trust-clock" in tasks.rotate_pools()
    command("publish_epoch", banks.PACK, "--trust-clock")
    assert "replaced 4" in tasks.rotate_pools()
    with later(hours=25):
        assert spare.get(RETIRED)["count"] == 8


@pytest.mark.parametrize(("minutes", "acts"), [(0, False), (59, False), (60, True)])
def test_what_age_makes_due_waits_an_hour_after_a_start(spare, start, minutes, acts):
    spare.start()
    with later(days=365):
        start(minutes)
        tasks.rotate_pools()
        tasks.forget_addresses()
    assert (Epoch.objects.count() == 2, Attempt.objects.get().email == "") == (acts, acts)


def test_a_jump_of_the_clock_begins_the_hour_again(spare, start):
    start(minutes_ago=120)
    with later(days=365):
        assert "Rotation by age waits" in tasks.rotate_pools()
    assert Epoch.objects.count() == 1


def test_exposure_rotates_at_once_after_a_start(spare, start):
    Pack.objects.update(exposure_limit=1)
    spare.start()
    start()
    assert "replaced 4" in tasks.rotate_pools()


def test_a_restart_does_not_repeat_the_mail_about_a_stuck_pool(demo, start, mailoutbox):
    User.objects.create_superuser("staff@example.org")
    with later(days=181):
        for minutes in (60, 0, 60):
            start(minutes)
            tasks.rotate_pools()
    assert len(mailoutbox) == 1


@pytest.mark.parametrize(("ahead", "said"), [(timedelta(minutes=9), False), (timedelta(days=365), True)])
def test_verify_says_when_a_record_is_dated_in_the_future(demo, aioq, ahead, said):
    with later(seconds=ahead.total_seconds()):
        cert_id = demo.report()["certId"]
    outcome = aioq("verify", cert_id, "--server", SERVER)
    assert (outcome.code, "dated in the future" in outcome.out.splitlines()[0]) == (0, said)
    checks = aioq("verify", cert_id, "--server", SERVER, "--json").json["checks"]
    assert ("date" in [check["name"] for check in checks]) == said
