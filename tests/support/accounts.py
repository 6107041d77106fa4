"""What a person does on the account pages."""

import re

from django.test import Client

from tests.support.sample_registry import PASSWORD


def link_in(mail):
    return re.search(r"http\S+/accounts/\S+", mail.body)[0]


def sign_up(client, email="new@example.org", password=PASSWORD):
    return client.post("/accounts/signup/", {"email": email, "password1": password}, follow=True)


def sign_in(client, email, password=PASSWORD):
    return client.post("/accounts/login/", {"login": email, "password": password}, follow=True)


def can_sign_in(email, password=PASSWORD):
    return sign_in(Client(), email, password).wsgi_request.user.is_authenticated


def change_address(client, email):
    response = client.post("/accounts/email/", {"email": email, "action_add": ""}, follow=True)
    if response.resolver_match.url_name == "account_reauthenticate":
        return client.post(response.redirect_chain[-1][0], {"password": PASSWORD}, follow=True)
    return response


def change_password(client, new):
    fields = {"oldpassword": PASSWORD, "password1": new, "password2": new}
    return client.post("/accounts/password/change/", fields, follow=True)


def ask_for_reset(client, email):
    return client.post("/accounts/password/reset/", {"email": email}, follow=True)


def reset_password(client, mail, new, **more):
    return client.post(client.get(link_in(mail))["Location"], {"password1": new, "password2": new} | more, follow=True)
