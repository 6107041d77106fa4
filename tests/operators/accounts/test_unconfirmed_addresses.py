"""An address that is not confirmed has no power over any account, and holds no place against whoever proves it."""

import pytest
from allauth.account.forms import EmailAwarePasswordResetTokenGenerator
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.hashers import make_password
from django.test import Client

from operators.models import User
from tests.support.accounts import ask_for_reset, can_sign_in, change_address, link_in, sign_in, sign_up
from tests.support.sample_registry import PASSWORD, words

pytestmark = pytest.mark.django_db

NEW, TYPO = "new@example.org", "typo@example.org"
FIRST, SECOND, THIRD = "first staple gun", "second staple gun", "third staple gun"


def test_a_mistyped_address_neither_resets_the_password_nor_signs_in(signed_in, mailoutbox):
    change_address(signed_in, TYPO)
    ask_for_reset(Client(), TYPO)
    assert mailoutbox[-1].subject.endswith("No account has this address")
    assert not can_sign_in(TYPO) and len(mailoutbox) == 2


def test_only_the_account_that_asked_confirms_a_change_and_its_old_address_is_told(
    signed_in, owner, outsider, mailoutbox
):
    change_address(signed_in, TYPO)
    link, stranger = link_in(mailoutbox[0]), Client()
    for _ in ("signed out", "signed in"):
        page = words(stranger.post(link, {"password": FIRST}))
        assert "Only that account can confirm it" in page and owner.email not in page
        stranger.force_login(outsider)
    assert can_sign_in(owner.email)
    assert f"You sign in as {TYPO}" in words(signed_in.post(link, follow=True))
    assert can_sign_in(TYPO) and not can_sign_in(owner.email)
    assert mailoutbox[-1].to == [owner.email] and f"to {TYPO}" in mailoutbox[-1].body


def test_the_owner_of_a_mistyped_address_gets_an_account_of_their_own(signed_in, owner, mailoutbox):
    change_address(signed_in, TYPO)
    sign_up(stranger := Client(), TYPO, FIRST)
    assert stranger.post(link_in(mailoutbox[1]), follow=True).wsgi_request.user == User.objects.get(email=TYPO) != owner
    assert "Another account already has" in words(signed_in.post(link_in(mailoutbox[0])))
    assert can_sign_in(owner.email) and can_sign_in(TYPO, FIRST)


@pytest.mark.parametrize(("opener", "password"), [(0, FIRST), (1, SECOND), (2, THIRD)])
def test_of_two_sign_ups_only_the_person_who_opens_the_link_can_sign_in(mailoutbox, opener, password):
    browsers = [Client(), Client(), Client()]
    sign_up(browsers[0], NEW, FIRST)
    sign_up(browsers[1], NEW, SECOND)
    link = link_in(mailoutbox[0])
    page = words(browsers[opener].post(link, follow=True))
    if password != SECOND:
        assert "Give the password that you want" in page and not EmailAddress.objects.get().verified
        assert "too short" in words(browsers[opener].post(link, {"password": "1"}))
        browsers[opener].post(link, {"password": password})
    for browser in browsers:
        browser.post(link, {"password": "a late staple gun"})
    assert [browser for browser in browsers if browser.get("/me/keys").status_code == 200] == [browsers[opener]]
    assert [tried for tried in (FIRST, SECOND, THIRD) if can_sign_in(NEW, tried)] == [password]


def test_signing_up_with_an_accounts_address_changes_nothing(client, owner, mailoutbox):
    assert words(sign_up(client, owner.email, FIRST)) == words(sign_up(Client(), NEW)).replace(NEW, owner.email)
    assert mailoutbox[0].subject.endswith("You already have an account")
    assert can_sign_in(owner.email) and not can_sign_in(owner.email, FIRST)


def test_an_unfinished_sign_up_gives_way_to_a_proven_change(signed_in, owner, mailoutbox):
    sign_up(squatter := Client(), NEW, FIRST)
    change_address(signed_in, NEW)
    signed_in.post(link_in(mailoutbox[1]))
    assert User.objects.get(email=NEW) == owner
    assert "no longer needed" in words(squatter.post(link_in(mailoutbox[0]))) and not can_sign_in(NEW, FIRST)


def test_a_reset_link_that_version_0_1_sent_to_an_unconfirmed_address_is_dead(client, owner):
    EmailAddress.objects.create(user=owner, email=TYPO)
    key = f"{user_pk_to_url_str(owner)}-{EmailAwarePasswordResetTokenGenerator().make_token(owner)}"
    assert "This link has expired" in words(client.get(f"/accounts/password/reset/key/{key}/", follow=True))


@pytest.mark.parametrize("password", [PASSWORD, FIRST])
def test_a_sign_up_that_version_0_1_left_can_be_finished_with_its_link(client, password):
    user = User.objects.create(email=NEW, password=make_password(PASSWORD))
    key = EmailConfirmationHMAC(EmailAddress.objects.create(user=user, email=NEW, primary=True)).key
    if password == PASSWORD:
        sign_in(client, NEW)
    client.post(f"/accounts/confirm-email/{key}/", {"password": FIRST})
    assert [tried for tried in (PASSWORD, FIRST) if can_sign_in(NEW, tried)] == [password]


@pytest.mark.parametrize("ask", [sign_up, change_address, ask_for_reset])
def test_an_address_must_fit_its_column(client, owner, mailoutbox, ask):
    if ask is change_address:
        sign_in(client, owner.email)
    assert "at most 254 characters" in words(ask(client, "@example.org".rjust(255, "w"))) and not mailoutbox
    assert "We sent a message" in words(ask(client, "@example.org".rjust(254, "w")))


def test_a_link_confirms_no_other_address_that_gets_its_row_after_a_restore(client, mailoutbox):
    sign_up(client, TYPO, FIRST)
    User.objects.update(email=NEW)
    EmailAddress.objects.update(email=NEW)
    Client().post(link_in(mailoutbox[0]), {"password": SECOND})
    assert not EmailAddress.objects.get().verified
