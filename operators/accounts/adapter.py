"""How allauth signs people in and sends their mail here."""

import logging
import math
import time
from collections.abc import Callable
from functools import partial
from smtplib import SMTPRecipientsRefused
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from django.conf import settings
from django.contrib import messages
from django.core.cache import cache
from django.core.validators import MaxLengthValidator
from django.http import HttpRequest
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext

from aioq.formats.canonical import sha256_hex
from operators.accounts.confirmation_links import Confirmation
from operators.models import User

logger = logging.getLogger(__name__)

COOLDOWN_SECONDS = 180
RETRY_SECONDS = 30
# Django raises ValueError for an address that it cannot encode.
MAIL_ERRORS = (OSError, ValueError)


class AccountAdapter(DefaultAccountAdapter):
    def clean_email(self, email: str) -> str:
        MaxLengthValidator(User._meta.get_field("email").max_length)(email)
        return email

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        # allauth also finds a user by the address that they have only asked to change to.
        user = super().authenticate(request, **credentials)
        return user if user and user.email == credentials["email"] else None

    def is_safe_url(self, url: str) -> bool:
        # allauth's own check raises on a malformed address.
        return url_has_allowed_host_and_scheme(url, self.request.get_host())

    def format_email_subject(self, subject: str) -> str:
        return f"[{settings.AIOQ_ISSUER_NAME}] {subject}"

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Sends a message that the visitor waits for, or ends the request with a page that says why none went."""
        try:
            super().send_mail(template_prefix, email, context)
        except MAIL_ERRORS as error:
            _log(error)
            refused = _is_refused(error)
            page = {"email": email, "refused": refused, "retry_after": RETRY_SECONDS}
            response = render(self.request, "account/mail_not_sent.html", page, status=400 if refused else 503)
            if not refused:
                response["Retry-After"] = RETRY_SECONDS
            raise ImmediateHttpResponse(response) from error
        messages.info(self.request, gettext("We sent a message to %(email)s.") % {"email": email})

    def send_notice(self, name: str, email: str, **context: Any) -> None:
        """Tells an address of a change to its account. The change stands even if the message cannot go."""
        try:
            super().send_mail(f"account/email/{name}", email, context)
        except MAIL_ERRORS as error:
            _log(error)
            messages.warning(
                self.request,
                gettext("The change is made, but a notice of it could not be sent to %(email)s.") % {"email": email},
            )

    def send_confirmation_mail(self, request: HttpRequest, emailconfirmation: Any, signup: bool) -> None:
        address = emailconfirmation.email_address
        send = partial(super().send_confirmation_mail, request, Confirmation(address), signup)
        # A change of address waits on its own, so that it cannot hold up a sign-up by the address's owner.
        self._send_after_cooldown(send, address.email, None if address.primary else address.user_id)

    def send_account_already_exists_mail(self, email: str) -> None:
        self._send_after_cooldown(partial(super().send_account_already_exists_mail, email), email)

    def _send_after_cooldown(self, send: Callable[[], None], email: str, user_id: int | None = None) -> None:
        """Replaces allauth's cooldown, which skips a message in silence and also counts one that failed."""
        key = f"mail-cooldown:{user_id}:{sha256_hex(email.encode())}"
        if (wait := math.ceil(cache.get(key, 0) - time.time())) > 0:
            went = gettext(
                "No new message was sent, because one went to %(email)s in the last three minutes. "
                "You can ask for another in %(wait)s s."
            )
            messages.warning(self.request, went % {"email": email, "wait": wait})
        else:
            send()
            cache.set(key, time.time() + COOLDOWN_SECONDS, COOLDOWN_SECONDS)


def _is_refused(error: Exception) -> bool:
    """Whether the address is at fault. A 4xx reply, such as greylisting, only asks for another try."""
    if isinstance(error, SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    return isinstance(error, ValueError)


def _log(error: Exception) -> None:
    # Only the kind of error, since its text may quote the address.
    logger.error("The mail server did not take a message (%s).", type(error).__name__)
