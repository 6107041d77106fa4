"""A page says that a message went only if it did."""

import socketserver
import threading

import pytest
from django.test import Client

from operators.credentials import create_credential, live_credential
from tests.support.accounts import (
    ask_for_reset,
    can_sign_in,
    change_address,
    change_password,
    reset_password,
    sign_in,
    sign_up,
)
from tests.support.sample_registry import ago, words

pytestmark = pytest.mark.django_db

NEW, NEW_PASSWORD = "new@example.org", "staple gun 9"


class SMTPHandler(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                self.server.received.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"%d done\r\n" % {b"RCPT": self.server.recipient_code, b"QUIT": 221}.get(verb, 250))


@pytest.fixture
def smtp(settings):
    with socketserver.TCPServer(("127.0.0.1", 0), SMTPHandler) as server:
        server.received, server.recipient_code = [], 250
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("ask", [sign_up, change_address, ask_for_reset])
@pytest.mark.parametrize(("code", "status", "advice"), [(550, 400, "check its spelling"), (451, 503, "Wait 30")])
def test_a_message_that_fails_is_reported_and_the_retry_sends_it(client, owner, smtp, ask, code, status, advice):
    if ask is change_address:
        sign_in(client, owner.email)
    smtp.recipient_code = code
    failed = ask(client, NEW)
    assert failed.status_code == status and "No message was sent" in words(failed) and advice in words(failed)
    smtp.recipient_code = 250
    assert words(ask(client, NEW)).count(f"We sent a message to {NEW}") == len(smtp.received) == 1


def send_again(client, email):
    return client.post("/accounts/email/", {"email": email, "action_send": ""}, follow=True)


@pytest.mark.parametrize(
    ("first", "again", "email"),
    [
        (sign_up, sign_up, NEW),
        (sign_up, sign_up, "owner@example.org"),
        (sign_up, sign_in, NEW),
        (change_address, change_address, NEW),
        (change_address, send_again, NEW),
    ],
)
def test_inside_the_cooldown_the_page_says_that_none_went(client, owner, mailoutbox, first, again, email):
    if first is change_address:
        sign_in(client, owner.email)
    first(client, email)
    with ago(seconds=-60):
        page = words(again(client, email))
    assert "No new message was sent" in page and "another in 1" in page and "We sent" not in page
    assert len(mailoutbox) == 1
    with ago(seconds=-181):
        assert "We sent a message" in words(again(client, email)) and len(mailoutbox) == 2


@pytest.mark.parametrize("revoke", [{}, {"revoke": "on"}])
def test_a_reset_offers_to_revoke_tokens_and_tells_the_address(client, owner, outsider, mailoutbox, revoke):
    mine, theirs = (create_credential(user, "aio_t_", "laptop") for user in (owner, outsider))
    ask_for_reset(client, owner.email)
    assert "Your password is changed" in words(reset_password(client, mailoutbox[0], NEW_PASSWORD, **revoke))
    assert can_sign_in(owner.email, NEW_PASSWORD) and live_credential(theirs, "aio_t_")
    assert (live_credential(mine, "aio_t_") is None) == bool(revoke)
    assert mailoutbox[1].to == [owner.email] and mailoutbox[1].subject.endswith("Your password was changed")


@pytest.mark.parametrize(("code", "notices"), [(250, 1), (550, 0)])
def test_a_password_changes_whether_or_not_its_notice_can_go(signed_in, owner, smtp, code, notices):
    smtp.recipient_code = code
    assert ("could not be sent" in words(change_password(signed_in, NEW_PASSWORD))) == (not notices)
    assert len(smtp.received) == notices and can_sign_in(owner.email, NEW_PASSWORD)


@pytest.mark.parametrize("path", ["confirm-email", "password/reset/done"])
def test_a_page_that_is_only_opened_claims_no_message(path):
    assert "we sent" not in words(Client().get(f"/accounts/{path}/")).lower()
