import json
from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from aioq.errors import Invalid
from aioq_common import events
from aioq_common.models import Event
from aioq_common.periodic import clock_watch
from aioq_site.contact.queue import receive
from aioq_site.models import Message
from aioq_site.operations.node import prepare_node
from evaluation.attempts.start import reproduces
from evaluation.models import Attempt
from evaluation.tasks import forget_addresses, update_statistics
from operators.accounts.addresses import move_account, start_change, start_sign_up
from operators.blocks import block, is_blocked
from operators.credentials import create_credential
from operators.models import Block, FirebaseIdentity, User
from tests.support import studies
from tests.support.clients import IDENTITY, OPERATOR, command
from tests.support.staff import PASSWORD, Staff, text_of
from tests.support.traces import tables_holding

ADDRESS, USERS, CLOSE = "zelda.q@private.example", "/admin/operators/user/", "/me/data/close"
UNUSED = {"name": "Unsent Lab", "url": "https://unsent.example", "email": ADDRESS.upper()}
ARMS = [{"modelName": f"unsent-{n}", "modelVersion": f"unsent-v{n}"} for n in range(2)]


def signed_in(address):
    (client := Client()).post("/accounts/login/", {"login": address, "password": PASSWORD})
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    return client


@pytest.fixture
def person(demo, superuser, outsider):
    """Someone who has left an address wherever one can."""
    user = User.objects.create_verified("zelda.q@earlier.example", PASSWORD, is_staff=True)
    token = create_credential(user, "aio_t_", "zelda.q's laptop")
    demo.report(token=token)
    events.record(user.email, "export", ["a pack"])
    move_account(user, ADDRESS)
    FirebaseIdentity.objects.create(uid="zelda.q-uid", user=user)
    superuser.answer("/admin/operators/domain/vouch/", email=ADDRESS, domain="lab.example")
    superuser.save(f"{USERS}{user.pk}/change/", is_staff=False)
    demo.submit(demo.start(token), registrationId=f"for {ADDRESS}")
    demo.report(operator=OPERATOR | {"email": ADDRESS.title()})
    update_statistics()
    demo.start(token, modelName="unsent-model")
    demo.start(operator=UNUSED)
    studies.start_study(demo, token, arms=ARMS, operator=UNUSED)
    demo.start(modelName="a colleague's", contact=ADDRESS)
    receive("Hello.", ADDRESS, ""), receive(f"Please ask {ADDRESS.upper()}.", "", "")
    start_change(outsider, ADDRESS)
    Client().post("/accounts/signup/", {"email": ADDRESS, "password1": PASSWORD})
    superuser.answer("/admin/operators/block/new/", address=ADDRESS, note="Zelda.Q sends spam.")
    return user


def by_command(person, superuser):
    assert "account (1), attempts (7)" in command("erase_person", f" {ADDRESS.upper()} ")


def by_a_superuser(person, superuser):
    question = superuser.client.get(f"{USERS}{person.pk}/delete/")
    assert [superuser.confirm(question).status_code for _ in range(2)] == [302, 302]


def by_address_in_the_admin(person, superuser):
    assert superuser.answer(f"{USERS}erase/", address=ADDRESS).status_code == 302


def by_its_owner(person, superuser):
    assert "Your account is closed" in text_of(signed_in(ADDRESS).post(CLOSE, {"email": ADDRESS}, follow=True))


@pytest.mark.parametrize("erase", [by_command, by_a_superuser, by_address_in_the_admin, by_its_owner])
def test_no_table_keeps_the_address_or_the_unsubmitted_names(demo, person, superuser, erase):
    elsewhere, published = signed_in(ADDRESS), demo.client.get("/api/certifications/registry.jsonl").getvalue()
    tables = {"event", "sentform", "block", "user", "emailaddress", "attempt", "submission", "message"}
    assert {table.split("_")[-1] for table in tables_holding(ADDRESS)} >= tables
    erase(person, superuser)
    assert tables_holding("zelda") == tables_holding("unsent") == set()
    assert elsewhere.get("/me/data").status_code == 302
    assert demo.client.get("/api/certifications/registry.jsonl").getvalue() == published
    assert Attempt.objects.get(model_name="a colleague's").email == OPERATOR["email"]
    assert Message.objects.get().text == "Please ask […]."
    assert demo.post("/api/eval/attempt", IDENTITY | {"operator": UNUSED}).status_code == 403


@pytest.mark.parametrize("address", ["Ann@Example.org", "ann@BÜCHER.example"])
def test_an_address_with_no_account_is_erased_and_longer_ones_stay(demo, address):
    others = f"jo{address} mary.{address} {address}.uk {address}s"
    events.record("test", "note", ["x"], f"{others} '{address}' {address}에게")
    paper = demo.start(operator=OPERATOR | {"email": address})
    assert "attempts (1), mentions (1)" in command("erase_person", address.lower())
    assert Event.objects.get(action="note").detail == f"{others} '[…]' […]에게"
    refusal = demo.submit(paper)
    assert (refusal.status_code, "names were erased" in refusal.content.decode()) == (410, True)
    assert "stored nowhere" in command("erase_person", address)


@pytest.mark.parametrize("text", ["", "@", "example.org", "a@b.org\0"])
def test_only_an_address_is_taken(db, text):
    with pytest.raises(CommandError, match="not an e-mail address"):
        command("erase_person", text)


def test_closing_takes_the_password_and_the_address_and_spares_the_last_superuser(api, owner, moderator):
    assert Staff(owner).post(CLOSE, {"email": owner.email}).url.startswith("/accounts/reauthenticate/")
    assert "not this account" in text_of(signed_in(owner.email).post(CLOSE, {"email": moderator.user.email}))
    assert moderator.post(f"{USERS}erase/", {"address": owner.email, "_confirm": ""}).status_code == 403
    assert moderator.post(f"{USERS}{owner.pk}/delete/", {"_confirm": ""}).status_code == 403
    root = User.objects.create_superuser("root@example.org", PASSWORD)
    assert "only superuser" in text_of(signed_in(root.email).post(CLOSE, {"email": root.email}))
    assert User.objects.count() == 3


def test_erasure_gives_no_new_sealed_studies(api):
    studies.load_sealed_pack()
    token = studies.verified_token()
    studies.start_study(api, token, sealed=True), studies.start_study(api, token, sealed=True)
    command("erase_person", "lab@example.org")
    assert not tables_holding("lab@example.org")
    assert studies.post_study(api, studies.verified_token(domain="other.example"), sealed=True).status_code == 429


def test_the_download_has_ones_own_data_and_no_secret(demo, person, client, monkeypatch):
    monkeypatch.setattr("aioq_site.people.download.BATCH", 2)
    assert client.get("/me/data/download").status_code == 302
    text = signed_in(ADDRESS).get("/me/data/download").getvalue().decode()
    account, attempts = json.loads(text).values()
    assert (account["email"], account["blocked"], account["domains"][0]["name"]) == (ADDRESS, True, "lab.example")
    assert [message["text"] for message in account["messages"]] == ["Hello."]
    assert [attempt["with_your_account"] for attempt in attempts] == [True, True, False, True, False, True, False]
    assert attempts[1]["record"]["scoreReport"]["verifiedDomain"] == "lab.example"
    secrets = [person.password, person.credentials.get().sha256, "att_", "secret-0", OPERATOR["email"], "root@", "spam"]
    assert [each for each in [*secrets, *Attempt.objects.values_list("seed", flat=True)] if each in text] == []


def test_an_unused_attempt_loses_its_names_thirty_days_after_it_expired(demo, owner, monkeypatch):
    monkeypatch.setattr(clock_watch, "settled", lambda: True)
    demo.report()
    demo.start(create_credential(owner, "aio_t_", "a"), modelName="unsent-model")
    studies.start_study(demo, arms=ARMS, operator=UNUSED)
    kept = list(Attempt.objects.order_by("pk").values_list("token", "seed", "served"))
    for days, holding in ((30.9, {"evaluation_attempt"}), (31.1, set())):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            forget_addresses()
        assert tables_holding("unsent") == tables_holding(ADDRESS) == holding
    assert list(Attempt.objects.order_by("pk").values_list("token", "seed", "served")) == kept
    assert all(map(reproduces, Attempt.objects.all()))
    assert Attempt.objects.get(submission__isnull=False).email == OPERATOR["email"]
    assert "Name removed" in Staff(owner).read("/me/certifications")


@pytest.mark.django_db(transaction=True)
def test_a_backup_restores_erased_rows_and_no_account_inherits_a_number(demo, owner, tmp_path):
    token = create_credential(owner, "aio_t_", "a")
    demo.report(token=token)
    cert_id = demo.report(token=token, modelName="unspeakable")["certId"]
    block(owner.email, "", "test")
    command("withdraw_record", cert_id, "--erase", "--reason", "Personal data.")
    command("erase_person", owner.email)
    served = demo.get(f"/api/certifications/{cert_id}")
    command("backup", tmp_path / "backup.zip")
    call_command("flush", interactive=False, verbosity=0)
    assert "withdraw_record --erase" in command("restore", tmp_path / "backup.zip")
    assert demo.get(f"/api/certifications/{cert_id}") == served
    assert tables_holding("unspeakable") == tables_holding(owner.email) == set()
    assert User.objects.create_verified("new@example.org").pk > owner.pk
    assert demo.post("/api/eval/attempt", IDENTITY | {"operator": OPERATOR | {"email": owner.email}}).status_code == 403


def test_an_unconfirmed_sign_up_does_not_keep_an_earlier_address_from_erasure(demo, owner):
    demo.start()
    Attempt.objects.update(user=owner, email="earlier@example.org", contact="")
    Message.objects.create(text="Hello.", email="earlier@example.org")
    start_sign_up("earlier@example.org", "")
    command("erase_person", owner.email)
    assert not Message.objects.exists()


def test_an_erased_block_holds_by_the_secret_key_and_staff_are_told_if_that_changes(superuser, settings):
    def told():
        page = superuser.read("/admin/operators/block/")
        return "lapsed)" in page, any("Erased blocks that have lapsed: 1" in notice for notice in prepare_node())

    def use_key(key):
        settings.SECRET_KEY = key
        superuser.client.force_login(User.objects.get())

    for address in (ADDRESS, "kept@example.org"):
        block(address, "", "test")
    use_key("a" * 50)
    command("erase_person", ADDRESS)
    assert is_blocked(ADDRESS.upper(), None) and told() == (False, False)
    assert "(erased)" in superuser.read(f"/admin/operators/block/?q={ADDRESS}")
    with pytest.raises(Invalid, match="blocked already"):
        block(ADDRESS, "", "test")

    use_key("b" * 50)
    assert (is_blocked(ADDRESS, None), is_blocked("kept@example.org", None), told()) == (False, True, (True, True))
    use_key("a" * 50)
    assert is_blocked(ADDRESS, None) and not is_blocked("", None)


def test_an_address_that_was_blocked_under_two_keys_can_be_erased_under_either(api, settings):
    for key in "ab":
        settings.SECRET_KEY = key * 50
        block(ADDRESS, "", "test")
        settings.SECRET_KEY = "a" * 50
        command("erase_person", ADDRESS)
    assert is_blocked(ADDRESS, None) and not Block.objects.exclude(address=None)


def test_a_shell_without_the_secret_key_erases_nothing_and_its_backup_says_so(transactional_db, demo, owner, settings):
    settings.AIOQ_SECRET_KEY_PATH = settings.AIOQ_SIGNING_KEYS_DIR / "absent"
    with pytest.raises(CommandError, match="AIOQ_SECRET_KEY"):
        command("erase_person", owner.email)
    assert User.objects.exists()
    assert "lacks the site's secret key" in command("backup", settings.AIOQ_SIGNING_KEYS_DIR / "backup.zip")
