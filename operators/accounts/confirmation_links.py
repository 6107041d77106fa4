"""The keys in the links that confirm an address."""

from datetime import timedelta

from allauth.account import app_settings
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.core import signing
from django.utils.crypto import salted_hmac


class Confirmation(EmailConfirmationHMAC):
    """allauth signs the row's number alone, which a restored database can give to another address."""

    @property
    def key(self) -> str:
        return signing.dumps([self.email_address.pk, _digest(self.email_address)], salt=app_settings.SALT)


def address_in(key: str) -> EmailAddress | None:
    """As allauth's `from_key`, which cannot tell a used link from a wrong one."""
    lifetime = timedelta(app_settings.EMAIL_CONFIRMATION_EXPIRE_DAYS)
    try:
        signed = signing.loads(key, salt=app_settings.SALT, max_age=lifetime)
    except signing.BadSignature:
        return None
    # A link that version 0.1.0 sent has no digest.
    pk, digest = signed if isinstance(signed, list) else (signed, None)
    address = EmailAddress.objects.filter(pk=pk).select_related("user").first()
    return address if address and digest in (None, _digest(address)) else None


def _digest(address: EmailAddress) -> str:
    return salted_hmac("confirmation link", f"{address.user_id} {address.email}", algorithm="sha256").hexdigest()[:16]
