"""SMTP whose failures can be told from other errors, and quote no address."""

from collections.abc import Sequence

from django.core.mail import EmailMessage
from django.core.mail.backends import smtp


class MailError(OSError):
    pass


class EmailBackend(smtp.EmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        try:
            return super().send_messages(email_messages)
        except OSError as error:
            raise MailError(f"The mail server did not take a message ({type(error).__name__}).") from error
