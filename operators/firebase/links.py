"""Which account a Firebase user has. A uid is one person for good, while an address can pass to another."""

import secrets
from contextlib import suppress

from django.core.cache import cache
from django.db import IntegrityError, transaction
from django.utils import timezone

from aioq.errors import Forbidden, Invalid
from aioq.formats.canonical import sha256_hex
from aioq_common.mail import send_notice
from operators.accounts.addresses import move_account, release_address
from operators.models import FirebaseIdentity, User

NO_MAILBOX = "@firebase.invalid"
TOKEN_SECONDS = 3600


def linked_account(uid: str, email: str) -> User:
    """The account of a uid that has verified this address."""
    link = FirebaseIdentity.objects.filter(uid=uid).select_related("user").first()
    if link is None or link.removed_at:
        return _join(uid, email)
    if (former := link.user.email) != email and _only_firebase_opens(link.user):
        try:
            move_account(link.user, email)
        except Invalid:
            _give_up_address(link.user)
        _tell_of_move(link.user, former)
    return link.user


def remove_link(user: User, uid: str) -> None:
    FirebaseIdentity.objects.filter(user=user, uid=uid, removed_at=None).update(removed_at=timezone.now())


def allow_link(user: User, uid: str) -> None:
    """The uid may join again, as any other does: with a token for the account's address."""
    FirebaseIdentity.objects.filter(user=user, uid=uid).exclude(removed_at=None).delete()


@transaction.atomic
def _join(uid: str, email: str) -> User:
    release_address(email)
    user = _locked_holder(email)
    links = FirebaseIdentity.objects.filter(user=user)
    if links.filter(uid=uid).exclude(removed_at=None).exists():
        raise Forbidden("The account's owner removed this Firebase link, and can allow it again at /me/keys.")
    if links.filter(removed_at=None).exclude(uid=uid).exists():
        if not _only_firebase_opens(user):
            raise Forbidden("The account with this address has another Firebase user. Its owner can see /me/keys.")
        _give_up_address(user)
        user = _locked_holder(email)
    FirebaseIdentity.objects.update_or_create(uid=uid, defaults={"user": user, "removed_at": None})
    return user


def _locked_holder(email: str) -> User:
    # The address may be taken: by an account, or by this user's other request at the same moment.
    with suppress(IntegrityError):
        User.objects.create_verified(email)
    return User.objects.select_for_update().filter(email=email).first() or _locked_holder(email)


def _only_firebase_opens(user: User) -> bool:
    """No other account follows Firebase's address, or a token could redirect its password reset, or escape a ban."""
    return user.is_active and not user.is_staff and not user.has_usable_password()


def _give_up_address(user: User) -> None:
    """Whoever holds the old address now must not reach the account, by Firebase or by a password reset."""
    if not user.email.endswith(NO_MAILBOX):
        move_account(user, secrets.token_hex(16) + NO_MAILBOX)


def _tell_of_move(user: User, former: str) -> None:
    """The notice does not name the new address, since the former one may have passed to somebody else."""
    # Tokens from before and after a change overlap, and each moves the account.
    key = f"firebase-moved:{user.pk}:{sha256_hex(former.encode())}"
    if not former.endswith(NO_MAILBOX) and cache.add(key, True, TOKEN_SECONDS):
        send_notice("firebase_moved", [former], user.language)
