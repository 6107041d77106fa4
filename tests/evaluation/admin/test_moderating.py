import pytest
from django.db import connection

from aioq_common import events
from evaluation.attempts.erasure import attempt_keys, attempts_of
from evaluation.models import Attempt
from evaluation.tasks import update_statistics
from operators.accounts.addresses import move_account
from operators.blocks import block
from operators.credentials import SUBMIT_SCOPE, create_credential
from operators.models import Block
from registry.models import Leaf, Record, Total
from registry.withdrawal import withdraw_record
from tests.support import studies
from tests.support.clients import IDENTITY, OPERATOR
from tests.support.staff import RECORDS, text_of

ATTEMPTS, BLOCKS = "/admin/evaluation/attempt/", "/admin/operators/block/"


def hidden():
    return set(Record.objects.filter(withdrawal__hidden=True).values_list("cert_id", flat=True))


def test_a_selection_is_hidden_once_and_not_if_it_changed(demo, moderator, curator):
    ids = [demo.report()["certId"] for _ in range(4)]
    chosen = Record.objects.filter(cert_id__in=ids[:3])
    withdraw_record(ids[0], "A mistake.", "test")
    assert "_confirm" not in text_of(curator.act(RECORDS, "hide_selected", chosen))
    stale = moderator.act(RECORDS, "hide_selected", chosen)
    withdraw_record(ids[1], "Abuse.", "test", hide=True)
    assert "This changed while" in text_of(moderator.confirm(stale, reason="Spam."))
    question, leaves = moderator.act(RECORDS, "hide_selected", chosen), Leaf.objects.count()
    assert [moderator.confirm(question, reason="Spam.").status_code for _ in range(2)] == [302, 302]
    assert (hidden(), Leaf.objects.count()) == (set(ids[:3]), leaves + 2)
    assert set(Total.objects.values_list("newest", flat=True)) == {Record.objects.get(cert_id=ids[3]).pk}


def test_an_accounts_records_are_hidden_apart_from_those_that_only_give_its_address(
    demo, moderator, owner, monkeypatch
):
    monkeypatch.setattr("registry.admin.MAX_AT_ONCE", 2)
    token = create_credential(owner, "aio_t_", "a")
    own = [demo.report(token=token)["certId"], studies.new_study(demo, token)["certId"]]
    claimed = [demo.report(operator=OPERATOR | {"email": owner.email.upper()})["certId"] for _ in range(3)]
    demo.report(contact=owner.email)
    page = f"{ATTEMPTS}hide/?address={owner.email}"
    moderator.answer(page, reason="Spam.")
    assert "More are left" in moderator.read(ATTEMPTS)
    moderator.answer(page, reason="Spam.")
    assert hidden() == set(claimed)
    assert "Nothing is left to hide" in text_of(moderator.client.get(page))
    moderator.answer(f"{page}&by=account", reason="Spam.")
    assert hidden() == {*claimed, *own}


def test_only_a_moderator_finds_attempts_by_address(demo, moderator, curator, owner):
    def found(staff):
        return len(staff.client.get(ATTEMPTS, {"q": " New@example.org"}).context["cl"].result_list)

    demo.start(create_credential(owner, "aio_t_", "a"))
    move_account(owner, "new@example.org")
    for _ in range(2):
        update_statistics()
        (
            demo.start(),
            demo.start(contact="NEW@example.org"),
            demo.start(operator=OPERATOR | {"email": "nEw@example.org"}),
        )
    assert (found(moderator), found(curator)) == (5, 0)
    assert "has an account" not in curator.read(ATTEMPTS, q="new@example.org")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL rightly scans a small table")
@pytest.mark.parametrize("address", ["a@example.org", "a@bücher.example"])
def test_finding_by_address_uses_indexes(db, address):
    plan = attempts_of(address, 1).explain()
    assert "attempt_by_email" in plan and "attempt_by_contact" in plan
    assert [line for line in plan.splitlines() if "SCAN" in line and "attempt_untallied" not in line] == []


def test_a_block_stops_starts_and_open_attempts_until_it_is_lifted(demo, moderator, owner):
    token, key = create_credential(owner, "aio_t_", "a"), create_credential(owner, "aio_k_", "b", [SUBMIT_SCOPE])
    paper, study = demo.start(token), studies.start_study(demo, token)
    claiming = {"operator": OPERATOR | {"email": owner.email.upper()}}
    moderator.answer(f"{BLOCKS}new/", address=owner.email.title())
    assert "blocked already" in text_of(moderator.answer(f"{BLOCKS}new/", address=owner.email))
    move_account(owner, "new@example.org")
    replies = [
        demo.post("/api/eval/attempt", IDENTITY, Authorization=f"Bearer {token}"),
        demo.post("/api/eval/attempt", IDENTITY | claiming),
        studies.post_study(demo, token),
        demo.submit(paper),
        demo.post(studies.SUBMIT, studies.study_body(study, "b", "b")),
    ]
    assert [reply.status_code for reply in replies] == [403] * 5
    assert demo.submit(demo.start(), apiKey=key).json()["trustLevel"] == "anonymous"
    moderator.answer(f"{BLOCKS}{Block.objects.get().pk}/lift/")
    assert demo.submit(paper, apiKey=key).json()["trustLevel"] == "registered"


def test_a_used_attempt_still_gives_its_reply_after_a_block(demo):
    demo.submit(paper := demo.start())
    block(OPERATOR["email"], "", "test")
    assert Record.objects.get().cert_id in demo.submit(paper).content.decode()


def test_a_withdrawn_record_is_hidden_and_then_erased_from_its_page(demo, moderator, curator):
    record = withdraw_record(demo.report()["certId"], "A mistake.", "test")
    page = f"{RECORDS}{record.pk}/"
    assert f"{page}hide/" in moderator.read(f"{page}change/")
    assert f"<h1>Hide {record}" in moderator.read(f"{page}hide/")
    stale = moderator.client.get(f"{page}erase/")
    moderator.answer(f"{page}hide/", reason="Abuse.")
    assert "None" not in moderator.read(f"{page}change/")
    assert "This changed while" in text_of(moderator.confirm(stale, reason="Personal data."))
    assert curator.post(f"{page}erase/", {"_confirm": ""}).status_code == 403
    moderator.answer(f"{page}erase/")
    assert "withdrawn and erased" in (shown := moderator.read(f"{page}change/"))
    assert record.sha256 in shown and "Erase…" not in shown


def test_the_newest_attempts_of_an_address_come_from_every_place_that_holds_it(demo, owner):
    token = create_credential(owner, "aio_t_", "a")
    for _ in range(2):
        demo.start(operator=OPERATOR | {"email": owner.email})
        demo.start(contact=owner.email)
        demo.start(token)
    keys = sorted(Attempt.objects.values_list("pk", flat=True))
    Attempt.objects.filter(pk__in=keys[:4]).update(tallied=True)
    demo.start()
    assert attempt_keys(owner.email, owner.pk) == keys
    assert attempt_keys(owner.email, owner.pk, newest=4) == keys[2:]


def test_only_a_superuser_sees_the_events_of_an_account(superuser, curator):
    events.record("test", "change", ["someone@example.net", "some-pack@3"])
    page = "/admin/operators/event/"
    assert "someone@example.net" in superuser.read(page)
    assert "some-pack@3" in curator.read(page) and "someone@" not in curator.read(page)


def test_events_do_not_show_a_curator_the_blocked_address(moderator, curator):
    moderator.answer(f"{BLOCKS}new/", address="spammer@example.net")
    moderator.answer(f"{BLOCKS}{Block.objects.get().pk}/lift/")
    page = curator.read("/admin/operators/event/")
    assert "lift block" in page and "spammer@" not in page
