from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest

from operators.models import User


class AccountAdapter(DefaultAccountAdapter):
    def format_email_subject(self, subject: str) -> str:
        return f"[{settings.AIOQ_ISSUER_NAME}] {subject}"

    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        # allauth looks only at verified addresses, but an unfinished sign-up also holds its unique `User.email`.
        if User.objects.filter(email=email_address.email).exclude(pk=email_address.user_id).exists():
            messages.error(request, "Another account has this address. Reset its password to take it into use.")
            return False
        return super().confirm_email(request, email_address)
