"""Bearer tokens and agent keys: shown once, stored hashed."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from aioq.errors import Invalid, NotFound
from aioq.formats import schemas
from aioq.formats.canonical import sha256_hex
from operators.blocks import is_blocked
from operators.models import Credential, User

SUBMIT_SCOPE = "eval:submit"
MAX_LIVE = 50
# For this long after it is made, a secret can still reach the browser that asked for it.
HANDOVER_TIME = timedelta(seconds=60)


def create_credential(user: User, kind: str, name: str, scopes: Iterable[str] = (), secret: str = "") -> str:
    secret = secret or kind + secrets.token_hex(24)
    user.credentials.create(kind=kind, name=name, sha256=_digest(secret), ending=secret[-4:], scopes=list(scopes))
    return secret


@transaction.atomic
def request_credential(user: User, kind: str, name: str, scopes: list[str], nonce: str) -> str:
    """Makes a credential, or repeats the secret of the one that this same request has just made.

    After a double click the browser shows only the second answer. The secret is therefore derived from the form's
    random nonce, which is never stored.
    """
    User.objects.select_for_update().get(pk=user.pk)
    own = user.credentials.filter(kind=kind)
    live = own.filter(revoked_at=None)
    # With this count, an old form never derives a secret that was revoked.
    revoked = own.filter(name=name).exclude(revoked_at=None).count()
    seed = repr((user.pk, kind, name, scopes, revoked, nonce or secrets.token_hex()))
    secret = kind + salted_hmac("credential", seed, algorithm="sha256").hexdigest()[:48]
    if live.filter(sha256=_digest(secret), created_at__gt=timezone.now() - HANDOVER_TIME).exists():
        return secret
    if live.filter(name=name).exists():
        raise Invalid(_("You already have one with this name. Choose another name, or revoke it."))
    if live.count() >= MAX_LIVE:
        raise Invalid(_("You already have %(count)s. Revoke one first.") % {"count": MAX_LIVE})
    return create_credential(user, kind, name, scopes, secret)


def revoke_all_credentials(user: User) -> int:
    return user.credentials.filter(revoked_at=None).update(revoked_at=timezone.now())


def revoke_credential(user: User, credential_id: int) -> None:
    if not user.credentials.filter(pk=credential_id, revoked_at=None).update(revoked_at=timezone.now()):
        raise NotFound("You have no such token or key.")


def live_credential(secret: object, kind: str) -> Credential | None:
    if not isinstance(secret, str) or not secret.startswith(kind):
        return None
    live = Credential.objects.filter(sha256=_digest(secret), revoked_at=None, user__is_active=True)
    return live.select_related("user").first()


def trust_level(api_key: object) -> schemas.TrustLevel:
    key = live_credential(api_key, Credential.Kind.AGENT_KEY)
    usable = key and SUBMIT_SCOPE in key.scopes and not is_blocked(key.user.email, key.user_id)
    return "registered" if usable else "anonymous"


def _digest(secret: str) -> str:
    return sha256_hex(secret.encode())
