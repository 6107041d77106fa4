"""The account pages' forms: sent twice, from a stale page, and signed out."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from operators.models import Credential, User
from tests.support.accounts import change_address, change_password, link_in, sign_in, sign_up
from tests.support.sample_registry import PASSWORD, words

NEW = "new@example.org"


def at_once(send, cookies=""):
    """Sends from four tabs of one browser together, and gives what each then shows."""

    def from_a_tab(_):
        (tab := Client()).cookies.load(cookies)
        try:
            response = send(tab)
        finally:
            connection.close()
        assert response.status_code == 200
        return words(response)

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(from_a_tab, range(4)))


def test_forms_that_are_sent_together_act_once(transactional_db, client, mailoutbox):
    assert all("Verify your e-mail address" in page for page in at_once(sign_up))
    pages = at_once(lambda tab: tab.post(link_in(mailoutbox[0]), {"password": PASSWORD}, follow=True))
    assert sum("is already confirmed" in page for page in pages) == 3 and User.objects.count() == 1
    sign_in(client, NEW)
    session = {"sessionid": client.cookies["sessionid"].value}
    token = {"kind": "aio_t_", "name": "laptop", "nonce": "one form"}
    pages = at_once(lambda tab: tab.post("/me/keys", token, follow=True), session)
    assert len({re.search(r"aio_t_\w{48}", page)[0] for page in pages}) == Credential.objects.count() == 1
    change_address(client, "a@example.org")
    assert all("takes its place" in page for page in at_once(lambda tab: change_address(tab, "b@example.org"), session))


@pytest.mark.parametrize("form", ["sign in", "confirm"])
def test_a_second_click_on_a_form_that_signs_in_is_no_error(api, owner, mailoutbox, form):
    browser = Client(enforce_csrf_checks=True)
    fields = {"csrfmiddlewaretoken": str(browser.get("/accounts/login/").context["csrf_token"])}
    if form == "confirm":
        browser.post("/accounts/signup/", fields | {"email": NEW, "password1": PASSWORD})
    path = link_in(mailoutbox[0]) if form == "confirm" else "/accounts/login/"
    for _ in range(2):
        response = browser.post(path, fields | {"login": owner.email, "password": PASSWORD}, follow=True)
        assert "Your measurements" in words(response)
    assert "already signed in" in words(response)
    assert "Make a token" in words(browser.post("/accounts/login/", fields | {"next": "/me/keys"}, follow=True))


def test_a_password_change_that_is_sent_twice_says_that_it_is_done(signed_in):
    change_password(signed_in, "staple gun 9")
    assert "already changed to the new one" in words(change_password(signed_in, "staple gun 9"))
    assert "type your current password" in words(change_password(signed_in, "staple gun 10"))


@pytest.mark.parametrize("button", ["action_send", "action_remove"])
@pytest.mark.parametrize("meanwhile", ["confirmed", "replaced"])
def test_a_stale_button_on_the_address_page_does_nothing_and_says_so(signed_in, owner, mailoutbox, button, meanwhile):
    change_address(signed_in, NEW)
    if meanwhile == "confirmed":
        signed_in.post(link_in(mailoutbox[0]))
    else:
        change_address(signed_in, "other@example.org")
    before = list(owner.emailaddress_set.values())
    assert "no longer waiting" in words(signed_in.post("/accounts/email/", {"email": NEW, button: ""}, follow=True))
    assert list(owner.emailaddress_set.values()) == before and len(mailoutbox) == 2


@pytest.mark.parametrize(
    "path",
    ["/me/keys", "/me/keys/1/revoke", "/accounts/email/", "/accounts/password/change/", "/accounts/reauthenticate/"],
)
def test_a_form_that_is_sent_signed_out_says_so_and_leads_back(client, owner, path):
    response = client.post(path, follow=True)
    assert "You were signed out, so that form was not carried out" in words(response)
    back = client.post(response.redirect_chain[-1][0], {"login": owner.email, "password": PASSWORD}, follow=True)
    assert back.status_code == 200 and "Sign out" in words(back)
