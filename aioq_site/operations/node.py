"""Giving a node its secrets, and finding out whether they are those of the other nodes."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.db import transaction
from django.utils.crypto import salted_hmac

from aioq_common import events
from aioq_common.models import Event
from aioq_site.operations.moving import close_old_database
from operators.blocks import lapsed_notices
from registry.log.keyring import held_signers
from registry.log.ledger import open_ledger, read_ledger

_USE_SECRET_KEY = "use secret key"
_NO_REDIS = "Redis does not answer at REDIS_URL. Until it does, attempts, submissions and sign-ins get 503."


def prepare_node() -> list[str]:
    """Opens the log, and returns what whoever starts this node must know."""
    cache: Any = caches["default"]
    # A node that restarts while Redis is down can still serve reads.
    no_redis = settings.REDIS_URL and not cache.answers()
    with transaction.atomic():
        # This takes the log's lock, so nodes that start together take turns from here.
        open_ledger()
        return [*([_NO_REDIS] if no_redis else []), *_notices(), *close_old_database()]


def _notices() -> Iterator[str]:
    if read_ledger().kid not in held_signers():
        yield (
            "This node does not hold the current signing key, so it answers 503 and signs nothing. "
            f"Put the key in {settings.AIOQ_SIGNING_KEYS_DIR}, or if it is lost, run rotate_signing_key."
        )
    if not _secret_key_agrees():
        yield (
            "This node's secret key is not the one that this database was served with, so a sign-in on one node "
            "will not hold on another. Give every node the same AIOQ_SECRET_KEY."
        )
    yield from lapsed_notices()
    if not (settings.AIOQ_EMBEDDED or (settings.AIOQ_SECRET_KEY_IS_GIVEN and settings.AIOQ_SIGNING_KEYS_ARE_GIVEN)):
        yield (
            f"This node keeps secrets in {settings.AIOQ_DATA_DIR}, and the database does not hold them. "
            "Keep that folder, and copy it to any other node before its first start."
        )
    if "filebased" in settings.EMAIL_BACKEND:
        folder = getattr(settings, "EMAIL_FILE_PATH", "")
        yield f"No mail is sent: it is saved in {folder}. Set EMAIL_URL, so that people can sign up."


def _secret_key_agrees() -> bool:
    if settings.AIOQ_EMBEDDED:
        return True
    fingerprint = salted_hmac(_USE_SECRET_KEY, "", algorithm="sha256").hexdigest()[:16]
    last = Event.objects.filter(action=_USE_SECRET_KEY).order_by("pk").values_list("subject", flat=True).last()
    # A key that staff gave is a deliberate change. One that a node made for itself is not.
    if last is None or (last != fingerprint and settings.AIOQ_SECRET_KEY_IS_GIVEN):
        events.record("serve", _USE_SECRET_KEY, [fingerprint])
    return last in (None, fingerprint)
