"""Which account an e-mail address belongs to.

An address that is not confirmed has no power over any account, and holds no place against whoever proves it.
"""

from allauth.account.models import EmailAddress
from django.db import IntegrityError, transaction
from django.utils.translation import gettext

from aioq.errors import Invalid, NotFound
from operators.models import User


@transaction.atomic
def start_sign_up(email: str, password_hash: str) -> User | None:
    """None if an account has the address. An unfinished sign-up is reused, so that the link sent for it still works."""
    user, _ = User.objects.select_for_update().get_or_create(email=email)
    if _is_finished(user):
        return None
    user.password = password_hash
    user.save(update_fields=["password"])
    EmailAddress.objects.get_or_create(user=user, email=email, defaults={"primary": True})
    return user


@transaction.atomic
def finish_sign_up(address: EmailAddress, password_hash: str) -> User:
    """Anyone could have set the stored password, so this takes the one of the person who opened the link."""
    user = _lock_while_unconfirmed(address)
    user.password = password_hash
    user.save(update_fields=["password"])
    move_account(user, address.email)
    return user


@transaction.atomic
def start_change(user: User, email: str) -> EmailAddress:
    """Replaces any other change that is waiting."""
    User.objects.select_for_update().get(pk=user.pk)
    EmailAddress.objects.filter(user=user, verified=False).exclude(email=email).delete()
    return EmailAddress.objects.get_or_create(user=user, email=email)[0]


@transaction.atomic
def finish_change(address: EmailAddress) -> None:
    move_account(_lock_while_unconfirmed(address), address.email)


@transaction.atomic
def move_account(user: User, email: str) -> None:
    """Makes an address that the user has proved the account's only one."""
    if email != user.email:
        release_address(email)
    try:
        User.objects.filter(pk=user.pk).update(email=email)
    except IntegrityError as error:
        raise Invalid(gettext("Another account already has this address.")) from error
    EmailAddress.objects.filter(user=user).exclude(email=email).delete()
    EmailAddress.objects.update_or_create(user=user, email=email, defaults={"verified": True, "primary": True})
    user.email = email


@transaction.atomic
def release_address(email: str) -> None:
    """Deletes the unfinished sign-up that holds an address which somebody has proved."""
    holder = User.objects.select_for_update().filter(email=email).first()
    if holder and not _is_finished(holder):
        holder.delete()


def _lock_while_unconfirmed(address: EmailAddress) -> User:
    user = User.objects.select_for_update().filter(pk=address.user_id).first()
    if not user or not EmailAddress.objects.filter(pk=address.pk, verified=False).exists():
        raise NotFound("This link was already used.")
    return user


def _is_finished(user: User) -> bool:
    """Whether the user is an account, and not only a sign-up that waits for its link to be opened."""
    return EmailAddress.objects.filter(user=user, verified=True).exists()
