"""Signing and appending to the log, which happen under one lock and in the caller's transaction."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from aioq.errors import Unavailable
from aioq.formats.canonical import jcs, timestamp
from aioq.formats.merkle import Frontier
from aioq.formats.signatures import Signer, b64url
from aioq_common import events
from aioq_common.prepared import Prepared, columns, execute, insert
from registry.log.keyring import generate_signer, held_signers
from registry.models import Leaf, LogHead, SigningKey

_LOCK_HEAD = Prepared(lambda: LogHead.objects.select_for_update().values_list(*columns(LogHead)))
_ADVANCE_HEAD = f"UPDATE {LogHead._meta.db_table} SET size = %s, peaks = %s"


def hash_at(joined: bytes | memoryview, place: int) -> bytes:
    return bytes(joined[32 * place : 32 * (place + 1)])


class Ledger:
    def __init__(self, head: LogHead) -> None:
        self.origin, self.kid = head.origin, head.key_id
        self.tree = Frontier(head.size, [hash_at(head.peaks, place) for place in range(len(head.peaks) // 32)])
        self.now = timezone.now()
        self.logged_at = timestamp(self.now)
        self.new_leaves: list[Leaf] = []

    @cached_property
    def signer(self) -> Signer:
        if signer := held_signers().get(str(self.kid)):
            return signer
        raise Unavailable(
            "This node does not hold the current signing key, so it signs nothing. "
            "Staff must restore the key, or run rotate_signing_key."
        )

    def append(self, kind: str, subject: str, sha256: str) -> int:
        """Logs a fact, and returns its index."""
        body = jcs({"id": subject, "kind": kind, "loggedAt": self.logged_at, "sha256": sha256})
        index = self.tree.size
        self.new_leaves.append(Leaf(index, kind, subject, body.decode(), b"".join(self.tree.append(body))))
        return index


@contextmanager
def locked_ledger() -> Iterator[Ledger]:
    """Takes the log's lock until the outermost transaction ends. Do not nest it."""
    with transaction.atomic(savepoint=False):
        ledger = Ledger(_locked_head())
        yield ledger
        if ledger.new_leaves:
            insert(ledger.new_leaves)
            execute(_ADVANCE_HEAD, [ledger.tree.size, b"".join(ledger.tree.peaks)])


def _locked_head() -> LogHead:
    if rows := _LOCK_HEAD():
        return LogHead.from_db(connection.alias, columns(LogHead), rows[0])
    _start_log()
    return _locked_head()


def _start_log() -> LogHead:
    """Fixes the log's first key. A key is replaced here only while nothing is signed with it."""
    head, _ = LogHead.objects.select_for_update().get_or_create(pk=1)
    if head.key_id is None or (settings.AIOQ_EMBEDDED and head.size == 0 and head.key_id not in held_signers()):
        _adopt_new_key(head)
    return head


@transaction.atomic
def open_ledger() -> None:
    """Readies the log to be served. Its origin is fixed here and no sooner, since only `serve` knows the address."""
    head = _start_log()
    if not head.origin:
        head.origin = f"{urlsplit(settings.AIOQ_PUBLIC_URL).netloc}/log/{secrets.token_hex(4)}"
        head.save(update_fields=["origin"])


@transaction.atomic
def rotate_signing_key(actor: str) -> str:
    """Signs from now on with a held key that was never used, or else with a new one."""
    kid = _adopt_new_key(_locked_head())
    events.record(actor, "rotate signing key", [kid])
    return kid


def _adopt_new_key(head: LogHead) -> str:
    used = set(SigningKey.objects.values_list("kid", flat=True))
    key = (next((s for kid, s in held_signers().items() if kid not in used), None) or generate_signer()).public
    head.key = SigningKey.objects.create(kid=key.kid, x=b64url(key.raw))
    head.save(update_fields=["key"])
    return key.kid


def read_ledger() -> Ledger:
    """The log as it stands, without its lock."""
    head = LogHead.objects.first()
    if head is None:
        raise Unavailable("The log has not been started. `serve` starts it.")
    return Ledger(head)
