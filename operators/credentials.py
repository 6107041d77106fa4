"""Bearer tokens and agent keys: shown once, stored hashed."""

import secrets
from collections.abc import Iterable

from django.utils import timezone

from aioq.canonical import sha256_hex
from aioq.errors import NotFound
from operators.models import Credential, User

SUBMIT_SCOPE = "eval:submit"


def create_credential(user: User, kind: str, name: str, scopes: Iterable[str] = ()) -> str:
    secret = kind + secrets.token_hex(24)
    user.credentials.create(kind=kind, name=name, sha256=_digest(secret), ending=secret[-4:], scopes=list(scopes))
    return secret


def revoke_credential(user: User, credential_id: int) -> None:
    if not user.credentials.filter(pk=credential_id, revoked_at=None).update(revoked_at=timezone.now()):
        raise NotFound("You have no such token or key.")


def live_credential(secret: object, kind: str) -> Credential | None:
    if not isinstance(secret, str) or not secret.startswith(kind):
        return None
    live = Credential.objects.filter(sha256=_digest(secret), revoked_at=None, user__is_active=True)
    return live.select_related("user").first()


def trust_level(api_key: object) -> str:
    key = live_credential(api_key, Credential.Kind.AGENT_KEY)
    return "registered" if key and SUBMIT_SCOPE in key.scopes else "anonymous"


def _digest(secret: str) -> str:
    return sha256_hex(secret.encode())
