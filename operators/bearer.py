"""Who an `Authorization` header speaks for."""

from allauth.account.models import EmailAddress
from django.conf import settings

from aioq.errors import Forbidden, Unauthenticated
from operators.credentials import live_credential
from operators.firebase.tokens import firebase_user
from operators.models import Credential, User


def bearer_user(header: str | None) -> User | None:
    """None without a header. A header that is present and wrong is refused, never ignored."""
    if header is None:
        return None
    scheme, _, token = header.strip().partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer":
        raise Unauthenticated("Send `Authorization: Bearer <token>`, or no Authorization header.")
    if token.startswith(Credential.Kind.AGENT_KEY):
        raise Unauthenticated("An agent key is not a bearer token. Send it as `apiKey` when you submit.")
    if credential := live_credential(token, Credential.Kind.TOKEN):
        user = credential.user
        if not EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists():
            raise Forbidden("Verify your e-mail address first.")
        return user
    if settings.AIOQ_FIREBASE_PROJECT_ID and not token.startswith(Credential.Kind.TOKEN):
        return firebase_user(token)
    raise Unauthenticated("The bearer token is unknown or revoked. Make one at /me/keys.")
