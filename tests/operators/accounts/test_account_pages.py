import re

import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from operators.credentials import create_credential, live_credential, revoke_all_credentials, trust_level
from operators.models import Credential, User
from tests.support.accounts import change_address, link_in, sign_in, sign_up
from tests.support.sample_registry import ago, words

SECRET = r"aio_[tk]_[0-9a-f]{48}"


def make(client, kind="aio_t_", name="laptop", **more):
    return client.post("/me/keys", {"kind": kind, "name": name} | more, follow=True)


def test_signing_up_ends_on_the_account_page_once_the_address_is_verified(api, client, mailoutbox, settings):
    assert "Verify your e-mail address" in words(sign_up(client))
    assert client.get("/me/keys").status_code == 302
    (mail,) = mailoutbox
    assert mail.subject == "[aioq registry] Confirm your e-mail address"
    assert link_in(mail).startswith(settings.AIOQ_PUBLIC_URL)
    assert "No reports yet" in words(client.post(link_in(mail), follow=True))


@pytest.mark.parametrize(("backend", "place"), [("console", "printed in the console"), ("filebased", "mail folder")])
def test_with_no_mail_server_the_page_says_where_the_link_went(db, client, settings, backend, place):
    assert "no mail server" not in words(client.get("/accounts/confirm-email/"))
    settings.EMAIL_BACKEND = f"django.core.mail.backends.{backend}.EmailBackend"
    for path in ("/accounts/confirm-email/", "/accounts/password/reset/done/"):
        assert place in words(client.get(path))


def test_the_header_says_account_only_to_someone_who_is_signed_in(api, client, owner):
    sign_up(client)
    assert "sessionid" in client.cookies and "한국어 Sign in" in words(client.get("/verify"))
    sign_in(client, owner.email)
    assert "한국어 Account" in words(client.get("/verify"))
    Session.objects.all().delete()
    assert "한국어 Sign in" in words(client.get("/verify"))


def test_a_password_can_be_reset(client, owner, mailoutbox):
    client.post("/accounts/password/reset/", {"email": owner.email})
    form = client.get(link_in(mailoutbox[0]))["Location"]
    assert "Your password is changed" in words(
        client.post(form, {"password1": "staple gun 9", "password2": "staple gun 9"}, follow=True)
    )
    assert User.objects.get().check_password("staple gun 9")
    assert "already used" in words(Client().get(link_in(mailoutbox[0]), follow=True))


def test_an_address_changes_only_once_the_new_one_is_verified(signed_in, owner, mailoutbox):
    response = change_address(signed_in, "next@example.org")
    assert "next@example.org takes its place" in words(response) and User.objects.get().email == owner.email
    signed_in.post(link_in(mailoutbox[0]))
    assert User.objects.get().email == "next@example.org"


def test_a_token_is_shown_once_and_stored_nowhere(signed_in, owner):
    shown = make(signed_in)
    (secret,) = re.findall(SECRET, words(shown))
    assert "no-store" in shown["Cache-Control"] and live_credential(secret, "aio_t_").user == owner
    assert secret not in str([*Credential.objects.values(), *(row.get_decoded() for row in Session.objects.all())])
    assert not re.search(SECRET, words(signed_in.get("/me/keys")))
    assert "already have one with this name" in words(make(signed_in))
    assert Credential.objects.count() == 1


def test_a_second_click_shows_the_secret_that_the_first_one_made(signed_in, owner):
    nonce = re.search(r'name="nonce" value="(\w+)"', signed_in.get("/me/keys").content.decode())[1]
    first, second = (re.findall(SECRET, words(make(signed_in, nonce=nonce))) for _ in range(2))
    assert first == second and live_credential(first[0], "aio_t_") == Credential.objects.get()
    with ago(seconds=-61):
        late = words(make(signed_in, nonce=nonce))
    assert "already have one with this name" in late and not re.search(SECRET, late)
    revoke_all_credentials(owner)
    (fresh,) = re.findall(SECRET, words(make(signed_in, nonce=nonce)))
    assert live_credential(fresh, "aio_t_") and not live_credential(first[0], "aio_t_")


def test_me_leads_to_the_measurements(signed_in):
    assert signed_in.get("/me")["Location"] == signed_in.get("/me/")["Location"] == "/me/certifications"


def test_a_secret_on_its_way_is_not_shown_to_the_next_user(signed_in, outsider):
    signed_in.post("/me/keys", {"kind": "aio_t_", "name": "laptop"})
    signed_in.force_login(outsider)
    assert not re.search(SECRET, words(signed_in.get("/me/keys")))


@pytest.mark.parametrize(("scope", "level"), [({"may_submit": "on"}, "registered"), ({}, "anonymous")])
def test_an_agent_key_has_the_scope_that_was_chosen(signed_in, scope, level):
    assert trust_level(re.search(SECRET, words(make(signed_in, "aio_k_", **scope)))[0]) == level


def test_only_its_owner_sees_or_revokes_a_credential(client, owner, outsider):
    secret = create_credential(owner, "aio_t_", "private-label")
    revoke = f"/me/keys/{Credential.objects.get().pk}/revoke"
    signed_out = client.post(revoke, follow=True)
    assert signed_out.redirect_chain == [("/accounts/login/?next=/me/keys", 302)]
    assert "Nothing was revoked" in words(signed_out)
    client.force_login(outsider)
    assert "private-label" not in words(client.get("/me/keys")) and client.post(revoke).status_code == 404
    (forged := Client(enforce_csrf_checks=True)).force_login(owner)
    assert "That form has expired" in words(forged.post(revoke))
    client.force_login(owner)
    assert client.get(revoke).status_code == 405 and live_credential(secret, "aio_t_")
    assert [client.post(revoke).status_code for _ in range(2)] == [302, 302]
    assert live_credential(secret, "aio_t_") is None


def test_an_operator_sees_their_own_attempts_and_nobody_elses(demo, client, owner, outsider):
    token = create_credential(owner, "aio_t_", "laptop")
    with ago(hours=30):
        demo.start(token, modelName="left-too-long")
    with ago(hours=20, minutes=30):
        attempt = demo.start(token)["attemptId"]
    first, second = demo.report(token=token)["certId"], demo.report(token=token)["certId"]
    client.force_login(owner)
    response = client.get("/me/certifications")
    text = words(response)
    assert "3 hours, 29 minutes" in text and attempt in text and "no-store" in response["Cache-Control"]
    assert "left-too-long" in text.partition("Expired attempts")[2]
    assert re.findall(r'name="pick" value="(AIO[^"]+)"', response.content.decode()) == [second, first]
    client.force_login(outsider)
    assert not re.search(f"{attempt}|{first}|left-too-long", words(client.get("/me/certifications")))


@pytest.mark.parametrize(
    ("onward", "target"),
    [("/me/keys", "/me/keys"), ("http://[", "/me/certifications"), ("//example.net/", "/me/certifications")],
)
def test_signing_in_leads_on_only_to_a_page_of_this_site(client, owner, onward, target):
    client.force_login(owner)
    assert client.get("/accounts/login/", {"next": onward}).url == target
