"""The contact page, and the moderators' queue."""

from datetime import timedelta

import pytest
import time_machine
from django.core.mail.backends.locmem import EmailBackend
from django.utils import timezone

from aioq_site.contact import queue
from aioq_site.models import MAX_MESSAGE, Message
from aioq_site.tasks import tend_messages
from tests.support.sample_registry import MARKUP, withdrawn, words
from tests.support.staff import text_of

QUEUE = "/admin/aioq_site/message/"


def send(client, text="That is not our lab.", **more):
    return client.post("/contact", {"text": text} | more)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_report_reaches_the_moderators_once(demo, client, moderator, curator, mailoutbox, hidden):
    report = demo.report()
    cert_id = (withdrawn(report, hide=True) if hidden else report)["certId"]
    assert f'href="/contact?record={cert_id}"' in client.get(f"/registry/{cert_id}").content.decode()
    for record in (cert_id.lower(), f"https://registry.example/registry/{cert_id}/#others"):
        assert send(client, MARKUP, record=record, email="Reader@example.org").url == "/contact/sent"
    message, (mail,) = Message.objects.get(), mailoutbox
    assert mail.to == [moderator.user.email] and cert_id in mail.body and QUEUE in mail.body
    assert "reader@" not in mail.body and MARKUP not in mail.body
    assert "Waiting for a moderator: 1" in moderator.read("/admin/")
    for path in (QUEUE, f"{QUEUE}{message.pk}/change/"):
        page = moderator.client.get(path)
        assert "reader@example.org" in text_of(page) and MARKUP not in page.content.decode()
        assert curator.client.get(path).status_code == 403
    moderator.answer(f"{QUEUE}{message.pk}/handle/")
    assert "None is waiting" in moderator.read("/admin/")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"record": "AIO-S0-NOTHING"}, "no record with that id"),
        ({"email": "nobody"}, "valid email"),
        ({"email": "a" * 200 + "@" + "İ" * 40 + ".org"}, "at most 254"),
    ],
)
def test_a_refusal_keeps_the_text(api, client, fields, reason):
    page = words(send(client, **fields))
    assert reason in page and "That is not our lab." in page and not Message.objects.exists()


def test_a_line_break_counts_as_one_character(api, client):
    assert send(client, "a\r\n" * (MAX_MESSAGE // 2)).status_code == 302
    assert send(client, "a" * (MAX_MESSAGE + 1)).status_code == 400


def test_a_client_is_limited_and_a_flood_is_announced_together(client, moderator, mailoutbox, monkeypatch):
    monkeypatch.setattr(queue, "ANNOUNCED_SINGLY", 2)
    with time_machine.travel(timezone.now(), tick=False):
        *taken, refused = (send(client, f"Number {number}.") for number in range(11))
    assert {response.status_code for response in taken} == {302} and Message.objects.count() == 10
    assert refused.status_code == 429 and int(refused["Retry-After"]) > 0 and "Number 10." in words(refused)
    tend_messages(), tend_messages()
    assert [mail.subject.split()[2] for mail in mailoutbox] == ["A", "A", "8"]


def test_a_message_outlives_a_mail_failure(client, moderator, mailoutbox, monkeypatch):
    def refuse(*arguments):
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(EmailBackend, "send_messages", refuse)
        assert send(client).status_code == 302
        assert "No mail has gone for 1" in tend_messages()
    assert "Announced 1" in tend_messages() and len(mailoutbox) == 1


def test_select_all_leaves_out_what_arrived_after_the_question(client, moderator):
    send(client, "First.")
    question = moderator.act(QUEUE, "handle_selected", Message.objects.all(), select_across=1)
    send(client, "Second.")
    assert "This changed" in text_of(moderator.confirm(question))
    assert queue.waiting().count() == 2


def test_only_handled_messages_are_deleted_and_only_under_a_settled_clock(client, api, monkeypatch):
    send(client, "Handled."), send(client, "Waiting.")
    queue.mark_handled(Message.objects.filter(text="Handled."), "test")
    for days, settled, left in ((89, True, 2), (91, False, 2), (91, True, 1)):
        monkeypatch.setattr("aioq_site.tasks.clock_watch.settled", lambda settled=settled: settled)
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            tend_messages()
        assert Message.objects.count() == left
    assert Message.objects.get().text == "Waiting."
