"""Mail that nobody waits for."""

import logging
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.core.mail import send_mail
from django.template.loader import render_to_string

from aioq_common.languages.catalogs import in_language

logger = logging.getLogger(__name__)


def staff_with(permission: str) -> dict[str, str]:
    """The language of each active member of staff who has it, by address."""
    return dict(ModelBackend().with_perm(permission).filter(is_staff=True).values_list("email", "language"))


def send_notice(name: str, recipients: list[str], language: str, **context: Any) -> bool:
    """Sends templates/mail/NAME.txt, whose first line is the subject. Says whether the mail server took it."""
    with in_language(language):
        subject, _, body = render_to_string(f"mail/{name}.txt", context).strip().partition("\n")
    try:
        return bool(send_mail(f"[{settings.AIOQ_ISSUER_NAME}] {subject}", body.strip() + "\n", None, recipients))
    except (OSError, ValueError) as error:
        # Only the kind of error, since its text may quote an address.
        logger.error("The mail server did not take a notice (%s).", type(error.__cause__ or error).__name__)
        return False


def send_to_staff(name: str, staff: dict[str, str], **context: Any) -> bool:
    """It is one mail to all, so it is in English unless they share another language."""
    languages = set(staff.values())
    return send_notice(name, list(staff), languages.pop() if len(languages) == 1 else "", **context)
